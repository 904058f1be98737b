// A chunk or a removal, as text.

const legend = () =>
  el(
    "div.legend",
    {},
    el("span.prefix", {}, "Heading path or other context"),
    el("span.overlap", {}, "Overlap with the chunk before"),
    el("span.dropped", {}, "Rejected or removed"),
    el("p.muted", {}, "Most chunks have no overlap: text is repeated only after a cut inside a paragraph."),
  );

const nameOf = (one) => (one.chunk_number == null ? "Removed" : `Chunk ${one.chunk_number}`);

function piece(o, one) {
  const { chunk_number, page_start, page_end, reason, duplicate_of: twin } = one;
  const pages = page_start === page_end ? `page ${page_start}` : `pages ${page_start}–${page_end}`;
  const isChunk = chunk_number != null;
  const about = el(
    "div.about",
    {},
    el("b", {}, nameOf(one)),
    el("span", {}, [isChunk && count(one.token_count, "token"), page_start && pages].filter(Boolean).join(" · ")),
    one.cut && el("span", {}, `Ends ${REPORT.cuts[one.cut] ?? one.cut}`),
    one.doubt && el("span.badge.doubt", { title: REPORT.doubts[one.doubt] }, `in doubt: ${one.doubt}`),
    reason && badge(reason),
    twin && el("span", {}, `of chunk ${twin[1]} in `, documentLink(o, twin[0], { chunk: twin[1] })),
  );
  const parts = ["prefix", "overlap", "body", "suffix"].map((part) => one[part] && span(part, one[part]));
  const kind = !reason ? "" : isChunk ? "dropped" : "dropped removal";
  const content = el("div", {}, el("div.text", { dir: "auto" }, parts), one.links?.length > 0 && links(one.links));
  const node = el("article.piece", { className: kind, mark: () => node.classList.add("wanted") }, about, content);
  return node;
}

// The blank lines around a part stay outside its highlight.
function span(part, content) {
  const start = content.length - content.trimStart().length;
  const core = content.trim();
  const rest = content.slice(start + core.length);
  return el("span", {}, content.slice(0, start), el(`span.${part}`, {}, core), rest);
}

// A document's addresses are anybody's, so they are shown and cannot be followed.
const links = (all) =>
  el("ul.links", { ariaLabel: "Links" }, all.map(({ text, url }) => el("li", {}, el("bdi", {}, text), " → ", el("code", {}, url))));

// Pieces in one column, where `pagedSheet` would put them beside their pages.
function plainSheet(o) {
  const node = el("div.pieces");
  return { node, add: (one) => node.appendChild(piece(o, one)) };
}
