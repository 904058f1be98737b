// The list of documents. Only one page of it is ever drawn, so its length costs little.

const PAGE_ROWS = 50;
const lists = new Map();

// An organization's documents, most in need of a look first, with how the list was left.
function listOf(o) {
  if (!lists.has(o)) {
    const place = REPORT.organizations.indexOf(o);
    const rows = readData(`documents-${place}`).map((values, rank) => {
      const row = { rank, textId: `text-${place}-${rank}` };
      REPORT.columns.forEach((name, n) => (row[name] = values[n]));
      row.average = row.chunks ? row.tokens / row.chunks : null;
      row.found = fold([row.source_path, row.title, row.content_type, row.why].join(" "));
      return row;
    });
    lists.set(o, { rows, query: "", filter: "All documents", key: "rank", order: 1, page: 0 });
  }
  return lists.get(o);
}

const fold = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

const FILTERS = {
  "All documents": () => true,
  "In need of a look": (row) => row.why,
  Ready: (row) => row.status === "ready",
  Failed: (row) => row.status === "failed",
  Skipped: (row) => row.status === "skipped",
  "With text in this report": (row) => byId(row.textId),
};

function matching({ rows, query, filter, key, order }) {
  const terms = fold(query).split(/\s+/);
  const found = rows.filter((row) => FILTERS[filter](row) && terms.every((t) => row.found.includes(t)));
  const isText = ["source_path", "status", "content_type"].includes(key);
  const value = (row) => (key === "source_path" ? row.found : (row[key] ?? (isText ? "" : -1)));
  return found.sort((a, b) => order * ((value(a) > value(b)) - (value(a) < value(b))));
}

function documentColumns(o) {
  const name = (row) => [documentLink(o, row.source_path), row.title && el("div.muted.cut-off", {}, row.title)];
  return [
    { name: "Document", key: "source_path", cell: name },
    { name: "Status", key: "status", cell: (row) => badge(row.status) },
    { name: "Type", key: "content_type", cell: (row) => row.content_type },
    figureColumn("Pages", "pages"),
    figureColumn("Chunks", "chunks"),
    figureColumn("Tokens", "tokens"),
    figureColumn("Average", "average"),
    figureColumn("Duplicates", "duplicates"),
    { name: "Needs a look", key: "rank", cell: (row) => el("span.why", {}, row.why) },
  ];
}

function documentList(o) {
  const list = listOf(o);
  const results = el("div");
  const change = (values) => {
    Object.assign(list, { page: 0 }, values);
    results.replaceChildren(...listPage(o, list, change));
  };
  const search = el("input", {
    type: "search",
    value: list.query,
    placeholder: "Search paths and titles",
    ariaLabel: "Search documents",
    oninput: () => change({ query: search.value }),
  });
  const filter = el(
    "select",
    { ariaLabel: "Show", onchange: () => change({ filter: filter.value }) },
    Object.keys(FILTERS).map((name) => el("option", { selected: name === list.filter }, name)),
  );
  change({ page: list.page });
  return [
    el("div.title", {}, el("h1", {}, "Documents"), el("div.controls", {}, search, filter)),
    leftOut(o),
    el("section.card", {}, results),
  ];
}

function listPage(o, list, change) {
  const found = matching(list);
  if (!found.length) return [empty("No document matches.")];
  const sortable = (column) => {
    const isActive = column.key === list.key;
    const order = isActive ? -list.order : column.numeric ? -1 : 1;
    const className = isActive ? (list.order > 0 ? "ascending" : "descending") : "";
    const onclick = () => change({ key: column.key, order });
    return { ...column, name: el("button.sort", { className, onclick }, column.name) };
  };
  const first = list.page * PAGE_ROWS;
  const rows = found.slice(first, first + PAGE_ROWS);
  const turn = (label, step, disabled) =>
    el("button", { disabled, onclick: () => change({ page: list.page + step }) }, label);
  const range = `${number(first + 1)}–${number(first + rows.length)} of ${count(found.length, "document")}`;
  const turns = [turn("Previous", -1, !first), turn("Next", 1, first + rows.length === found.length)];
  return [
    table(documentColumns(o).map(sortable), rows),
    el("div.pager", {}, el("span.muted", {}, range), found.length > PAGE_ROWS && turns),
  ];
}

function leftOut(o) {
  const notes = [
    o.documents_left_out && `${count(o.documents_left_out, "document")} that least need a look are not listed.`,
    o.texts_left_out &&
      `This report has the text of ${count(o.texts, "document")} and leaves out that of ` +
        `${number(o.texts_left_out)}. To choose others, write it again with --document or --text-mb.`,
  ].filter(Boolean);
  return notes.length > 0 && el("p.notice", {}, notes.join(" "));
}
