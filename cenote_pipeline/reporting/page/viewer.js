// One document: its text, chunk by chunk, with all that was rejected or removed in its place.

const PIECES_AT_ONCE = 200;

function viewer(o, path, chunk) {
  const row = listOf(o).rows.find((row) => row.source_path === path);
  const back = el("a.back", { href: address(o, { view: "documents" }) }, "‹ All documents");
  if (!row) return [back, empty("This report does not list that document.")];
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
  const name = el("div", {}, el("h1.path", {}, path), el("p.muted", {}, facts.filter(Boolean).join(" · ")));
  return [
    back,
    el("div.title", {}, name, badge(row.status)),
    row.error_message && el(row.status === "failed" ? "p.notice.bad" : "p.notice", {}, row.error_message),
    row.why && el("p.notice", {}, `${row.why[0].toUpperCase()}${row.why.slice(1)}.`),
    ...(byId(row.textId) ? text(o, readData(row.textId), chunk) : [noText(row)]),
  ];
}

function noText(row) {
  const advice = "Its text is not in this report. Write it again with --document and this path.";
  return el("section.card", {}, empty(row.content_type ? advice : "It has no text."));
}

function text(o, { pieces, left_out }, chunk) {
  const list = el("div.pieces");
  const more = el("button", { onclick: () => showUpTo(list.children.length + PIECES_AT_ONCE) });
  const showUpTo = (end) => {
    list.append(...pieces.slice(list.children.length, end).map((one) => piece(o, one)));
    more.textContent = `Show more (${number(pieces.length - end)} to go)`;
    more.hidden = end >= pieces.length;
  };
  const wanted = chunk === null ? -1 : pieces.findIndex((one) => one.chunk_number === Number(chunk));
  showUpTo(wanted + 1 + PIECES_AT_ONCE);
  list.children[wanted]?.classList.add("wanted");
  const legend = el(
    "p.legend",
    {},
    el("span.prefix", {}, "Heading path or other context"),
    el("span.overlap", {}, "Overlap with the chunk before"),
    el("span.dropped", {}, "Rejected or removed"),
  );
  const rest = `The last ${number(left_out)} chunks and removals are left out. Raise --text-mb to see them.`;
  return [legend, list, more, left_out > 0 && el("p.notice", {}, rest)];
}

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
    twin && el("span", {}, `of chunk ${twin[1]} in `, documentLink(o, ...twin)),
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
