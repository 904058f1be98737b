// One document: what there is to say of it, and its text or its pages, a portion at a time.

const PIECES_AT_ONCE = 200;

async function viewer(o, view) {
  const row = o.rows.find((row) => row.source_path === view.document);
  if (!row) return [neighbours(o, row), empty("This report does not list that document.")];
  const facts = [
    row.title,
    row.content_type,
    row.language,
    row.pages && count(row.pages, "page"),
    row.chunks != null && count(row.chunks, "chunk"),
    row.tokens != null && count(row.tokens, "token"),
    row.duration_ms && `took ${duration(row.duration_ms)}`,
    row.acl?.length && `for ${row.acl.join(", ")}`,
  ];
  const name = el("div", {}, el("h1.path", {}, row.source_path), el("p.muted", {}, facts.filter(Boolean).join(" · ")), source(row));
  const concerns = el("div.notice.concerns", {}, row.why && el("p", {}, sentence(row.why)));
  const content = row.characters == null ? [] : await text(o, row, view, concerns);
  return [
    !REPORT.file && neighbours(o, row),
    el("div.title", {}, name, badge(row.status)),
    causeOf(row) && el(row.status === "failed" ? "p.notice.bad" : "p.notice", {}, causeOf(row)),
    concerns.hasChildNodes() && concerns,
    members(o, row),
    ...content,
  ];
}

// Only a web address becomes a link, since a record or a sidecar may give one that runs script.
function source({ url }) {
  const link = /^https?:\/\//i.test(url) ? el("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, url) : url;
  return url && el("p.muted.path", {}, "Source: ", link);
}

// The way back to the list, and to the documents before and after this one in it.
function neighbours(o, row) {
  const view = listView();
  const found = matching(o, view);
  const at = found.indexOf(row);
  const pageOf = (index) => ({ ...view, page: index < 0 ? view.page : Math.floor(index / PAGE_ROWS) + 1 });
  const step = (label, to) => {
    const link = found[to] && { href: address(o, { document: found[to].source_path, ...pageOf(to) }) };
    return el("a.step", { id: `${label}-document`, ...link }, label);
  };
  return el(
    "div.neighbours",
    {},
    el("a.back", { href: address(o, { view: "documents", ...pageOf(at), from: row?.source_path }) }, "‹ All documents"),
    at >= 0 && [el("span.muted", {}, `${number(at + 1)} of ${number(found.length)}`), step("Previous", at - 1), step("Next", at + 1)],
  );
}

// The piece that the address asks for, as a test of one; null if it asks for none.
function wantedBy(view) {
  if ("chunk" in view) return (one) => `${one.chunk_number}` === view.chunk;
  if ("at" in view) return (one) => one.page_end >= view.at;
  return view.show === "duplicates" ? (one) => one.reason === "duplicate" : null;
}

// What the text shows to be amiss joins the `concerns`.
async function text(o, row, view, concerns) {
  const [isWanted, here] = [wantedBy(view), place];
  let [loaded, pages] = await Promise.all([
    loadText(o, row, (pieces) => pieces.length >= (here.shown ?? 0) && (!isWanted || pieces.some(isWanted))),
    loadPages(o, row).catch((error) => ({ error })),
  ]);
  if (!loaded) return [noText(row)];
  const sheet = pages?.sizes ? pagedSheet(o, row, pages) : plainSheet(o);
  const shown = [];
  const more = el("button", {
    async onclick() {
      const end = shown.length + PIECES_AT_ONCE;
      if (REPORT.served && loaded.left_out && end > loaded.pieces.length) loaded = await loadText(o, row, (all) => all.length >= end);
      announce("failure");
      showUpTo(end);
    },
  });
  const showUpTo = (end) => {
    shown.push(...loaded.pieces.slice(shown.length, end).map(sheet.add));
    here.shown = shown.length;
    const left = loaded.pieces.length + (REPORT.served ? loaded.left_out : 0) - here.shown;
    Object.assign(more, { textContent: `Show more (${number(left)} to go)`, hidden: left <= 0 });
    if (left <= 0) sheet.end?.();
  };
  const found = isWanted ? loaded.pieces.findIndex(isWanted) : -1;
  const isBeyond = found < 0 && ("at" in view || "chunk" in view);
  showUpTo(isBeyond ? Infinity : Math.max(here.shown ?? 0, found + 1 + PIECES_AT_ONCE));
  const rest = `The last ${number(loaded.left_out)} chunks and removals are left out. To see them, run this and reload:`;
  const cutOff = !REPORT.served && loaded.left_out > 0 && el("p.notice", {}, rest, commandFor(row.source_path));
  const page = sheet.sheetOf?.(Math.min(parseInt(view.at), row.pages));
  page?.classList.add("wanted");
  if ("chunk" in view || !page) shown[found]?.mark();
  if (isBeyond && cutOff) cutOff.classList.add("wanted");
  const hasTwins = row.chunks > 0 && loaded.pieces.some((one) => one.duplicate_of && one.duplicate_of[0] !== row.source_path);
  concerns.append(...doubts(o, row, loaded.doubts));
  if (hasTwins) concerns.append(el("p", {}, `Some of its chunks are duplicates of other documents'. ${DUPLICATES_REMEDY}`));
  return [
    pages?.error && el("p.notice", {}, pages.error.message),
    legend(),
    pageTools(o, row, view, Boolean(pages?.sizes)),
    sheet.node,
    more,
    cutOff,
  ];
}

function noText(row) {
  if (REPORT.served || REPORT.file) return el("section.card", {}, empty("It has no text."));
  return el("p.notice", {}, "Its text is not in this report. To see it, run this and reload:", commandFor(row.source_path));
}

// A line for each kind of doubt, with a link to each place.
function doubts(o, row, all) {
  const link = ({ page, chunk_number: chunk }) => {
    const href = address(o, { document: row.source_path, ...listView(), chunk, at: page });
    const anchor = el("a", { href }, page ? `page ${page}` : `chunk ${chunk}`);
    anchor.addEventListener("click", () => href === location.hash && go(href)); // A browser would stay put.
    return [" ", anchor];
  };
  return Object.entries(REPORT.doubts).flatMap(([kind, wording]) => {
    const own = all.filter((one) => one.doubt === kind);
    return own.length ? el("p", {}, `${wording}:`, own.flatMap(link)) : [];
  });
}
