// One document: its text, chunk by chunk, with all that was rejected or removed in its place.

const PIECES_AT_ONCE = 200;

async function viewer(o, view) {
  const row = o.rows.find((row) => row.source_path === view.document);
  if (!row) return [neighbours(o, row), empty("This report does not list that document.")];
  const facts = [
    row.title,
    row.content_type,
    row.language,
    row.pages && count(row.pages, "page"),
    count(row.chunks, "chunk"),
    count(row.tokens, "token"),
    row.duration_ms && `took ${duration(row.duration_ms)}`,
    row.acl?.length && `for ${row.acl.join(", ")}`,
  ];
  const name = el("div", {}, el("h1.path", {}, row.source_path), el("p.muted", {}, facts.filter(Boolean).join(" · ")));
  return [
    neighbours(o, row),
    el("div.title", {}, name, badge(row.status)),
    row.error_message && el(row.status === "failed" ? "p.notice.bad" : "p.notice", {}, row.error_message),
    row.why && el("p.notice", {}, sentence(row.why)),
    ...(await text(o, row, view)),
  ];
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
    el("a.back", { href: address(o, { view: "documents", ...pageOf(at) }) }, "‹ All documents"),
    at >= 0 && [el("span.muted", {}, `${number(at + 1)} of ${number(found.length)}`), step("Previous", at - 1), step("Next", at + 1)],
  );
}

async function text(o, row, view) {
  const isWanted = (one) =>
    "chunk" in view ? `${one.chunk_number}` === view.chunk : view.show === "duplicates" && one.reason === "duplicate";
  const wants = "chunk" in view || view.show === "duplicates";
  const here = place;
  let loaded = await loadText(o, row, (pieces) => pieces.length >= (here.shown ?? 0) && (!wants || pieces.some(isWanted)));
  if (!loaded) return [noText(o, row)];
  const list = el("div.pieces");
  const more = el("button", {
    async onclick() {
      const end = list.children.length + PIECES_AT_ONCE;
      if (REPORT.served && end > loaded.pieces.length) loaded = (await loadText(o, row, (all) => all.length >= end)) ?? loaded;
      showUpTo(end);
    },
  });
  const showUpTo = (end) => {
    list.append(...loaded.pieces.slice(list.children.length, end).map((one) => piece(o, one)));
    here.shown = list.children.length;
    const left = loaded.pieces.length + (REPORT.served ? loaded.left_out : 0) - here.shown;
    Object.assign(more, { textContent: `Show more (${number(left)} to go)`, hidden: left <= 0 });
  };
  const wanted = loaded.pieces.findIndex(isWanted);
  showUpTo(Math.max(here.shown ?? 0, wanted + 1 + PIECES_AT_ONCE));
  list.children[wanted]?.classList.add("wanted");
  const rest = `The last ${number(loaded.left_out)} chunks and removals are left out. To see them, run this and reload:`;
  return [legend(), list, more, !REPORT.served && loaded.left_out > 0 && el("p.notice", {}, rest, commandFor(o, row.source_path))];
}

function noText(o, row) {
  if (REPORT.served || !row.content_type) return el("section.card", {}, empty("It has no text."));
  return el("p.notice", {}, "Its text is not in this report. To see it, run this and reload:", commandFor(o, row.source_path));
}

const legend = () =>
  el(
    "div.legend",
    {},
    el("span.prefix", {}, "Heading path or other context"),
    el("span.overlap", {}, "Overlap with the chunk before"),
    el("span.dropped", {}, "Rejected or removed"),
    el("p.muted", {}, "Most chunks have no overlap: text is repeated only after a cut inside a paragraph."),
  );

function piece(o, one) {
  const { chunk_number, page_start, page_end, reason, duplicate_of: twin } = one;
  const pages = page_start === page_end ? `page ${page_start}` : `pages ${page_start}–${page_end}`;
  const isChunk = chunk_number != null;
  const about = el(
    "div.about",
    {},
    el("b", {}, isChunk ? `Chunk ${chunk_number}` : "Removed"),
    el("span", {}, [isChunk && count(one.token_count, "token"), page_start && pages].filter(Boolean).join(" · ")),
    one.cut && el("span", {}, `Ends ${REPORT.cuts[one.cut] ?? one.cut}`),
    reason && badge(reason),
    twin && el("span", {}, `of chunk ${twin[1]} in `, documentLink(o, twin[0], { chunk: twin[1] })),
  );
  const parts = ["prefix", "overlap", "body", "suffix"].map((part) => one[part] && span(part, one[part]));
  const kind = !reason ? "" : isChunk ? "dropped" : "dropped removal";
  return el("article.piece", { className: kind }, about, el("div.text", { dir: "auto" }, parts));
}

// The blank lines around a part stay outside its highlight.
function span(part, content) {
  const start = content.length - content.trimStart().length;
  const core = content.trim();
  const rest = content.slice(start + core.length);
  return el("span", {}, content.slice(0, start), el(`span.${part}`, {}, core), rest);
}
