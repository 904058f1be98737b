// The list of documents. Only one page of it is ever drawn, so its length costs little.

const PAGE_ROWS = 50;

const FILTERS = new Map([
  ["all", ["All documents", () => true]],
  ["look", ["In need of a look", (row) => row.why]],
  ["ready", ["Ready", (row) => row.status === "ready"]],
  ["failed", ["Failed", (row) => row.status === "failed"]],
  ["skipped", ["Skipped", (row) => row.status === "skipped"]],
  ["duplicates", ["With duplicates", (row) => row.duplicates]],
  ["excluded", ["Excluded", () => false]],
]);
if (!REPORT.served) FILTERS.set("text", ["With text in this report", (row) => byId(row.textId)]);

function matching(o, { search, show, sort, order }) {
  const hasAll = searchFor(search);
  const [, isShown] = FILTERS.get(show) ?? FILTERS.get("all");
  const found = o.rows.filter((row) => isShown(row) && hasAll(row.found));
  const isText = ["source_path", "status", "content_type"].includes(sort);
  const value = (row) => (sort === "source_path" ? row.found : (row[sort] ?? (isText ? "" : -1)));
  return found.sort((a, b) => order * ((value(a) > value(b)) - (value(a) < value(b))));
}

function documentColumns(o, view) {
  const name = (row) => [
    documentLink(o, row.source_path, view),
    row.title && el("div.muted.cut-off", {}, row.title),
    row.why && el("div.why.on-phone", {}, row.why),
    causeOf(row) && el("div.cause", {}, causeOf(row)),
  ];
  const minor = [
    { name: "Type", key: "content_type", cell: (row) => row.content_type },
    figureColumn("Pages", "pages"),
    figureColumn("Chunks", "chunks"),
    figureColumn("Tokens", "tokens"),
    figureColumn("Average", "average"),
    figureColumn("Duplicates", "duplicates"),
    { name: "Needs a look", key: "rank", cell: (row) => el("span.why", {}, row.why) },
  ];
  return [
    { name: "Document", key: "source_path", cell: name },
    { name: "Status", key: "status", cell: (row) => badge(row.status) },
    ...minor.map((column) => ({ ...column, minor: true })),
  ];
}

function documentList(o) {
  const results = el("div.results");
  const change = (values) => {
    const focused = document.activeElement.id;
    const view = { view: "documents", ...listView(), page: 1, ...values };
    history.replaceState(history.state, "", address(o, view));
    results.replaceChildren(...listPage(o, listView(), change));
    if ("page" in values) scrollTo(0, 0);
    // On the first and the last page, the button that led there is off.
    (byId(focused)?.disabled ? results.querySelector(".turn:enabled") : byId(focused))?.focus({ preventScroll: true });
  };
  const search = el("input", {
    type: "search",
    value: listView().search,
    placeholder: "Search paths and titles",
    ariaLabel: "Search documents",
    oninput: () => change({ search: search.value }),
  });
  const filter = el(
    "select",
    { ariaLabel: "Show", onchange: () => change({ show: filter.value }) },
    [...FILTERS].map(([value, [name]]) => el("option", { value, selected: value === listView().show }, name)),
  );
  results.append(...listPage(o, listView(), change));
  return [
    el("div.title", {}, el("h1", {}, "Documents"), el("div.controls", {}, search, filter)),
    leftOut(o),
    results,
  ];
}

function listPage(o, view, change) {
  const found = matching(o, view);
  place.listView = JSON.stringify(view);
  if (view.show === "excluded") return [exclusions(o, view.search)];
  if (!found.length) return [el("section.card", {}, empty("No document matches.")), ...(view.search ? [exclusions(o, view.search)] : [])];
  const sortable = (column) => {
    const isActive = column.key === view.sort;
    const order = isActive ? -view.order : column.numeric ? -1 : 1;
    const className = isActive ? (view.order > 0 ? "ascending" : "descending") : "";
    const onclick = () => change({ sort: column.key, order });
    return { ...column, name: el("button.sort", { id: `sort-${column.key}`, className, onclick }, column.name) };
  };
  const pages = Math.ceil(found.length / PAGE_ROWS);
  const page = Math.min(Math.max(1, parseInt(view.page) || 1), pages);
  const first = (page - 1) * PAGE_ROWS;
  const rows = found.slice(first, first + PAGE_ROWS);
  const turn = (label, to) =>
    el("button.turn", { id: `${label}-page`, disabled: to < 1 || to > pages, onclick: () => change({ page: to }) }, label);
  const range = `${number(first + 1)}–${number(first + rows.length)} of ${count(found.length, "document")}`;
  const list = table(documentColumns(o, view).map(sortable), rows);
  list.querySelectorAll("tbody tr")[rows.findIndex((row) => row.source_path === asked().from)]?.classList.add("wanted");
  const missing = el("a", { href: address(o, { view: "documents", search: view.search, show: "excluded" }) }, "Is a file missing?");
  const turns = pages > 1 && [turn("Previous", page - 1), turn("Next", page + 1)];
  return [el("section.card", {}, list, el("div.pager", {}, el("span.muted", {}, range, " · ", missing), turns))];
}

function leftOut(o) {
  const notes = [
    o.documents_left_out && `${count(o.documents_left_out, "document")} that least need a look are not listed. `,
    o.texts_left_out &&
      `This report has the text of ${count(o.texts, "document")} and leaves out that of ` +
        `${number(o.texts_left_out)}. Each of those gives the command that adds it. `,
  ].filter(Boolean);
  return notes.length > 0 && el("p.notice", {}, notes, el("code", {}, "cenote-pipeline ui"), " serves them all.");
}
