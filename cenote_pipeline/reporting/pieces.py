"""A document as `explain` and the report show it: chunks and removals in reading order."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cenote_pipeline.document.model import Document

CUTS = {
    "section": "with its section",
    "paragraph": "between paragraphs",
    "item": "between list items",
    "row": "between table rows",
    "line": "between lines",
    "definition": "between definitions",
    "statement": "between statements",
    "sentence": "between sentences",
    "clause": "inside a sentence, after a clause",
    "word": "inside a sentence, between words",
    "grapheme": "between characters",
    "end": "with the document",
    "custom": "where the plug-in chunker chose",
}
"""Where a chunk ends, by its `cut`."""
PICTURED = ("pdf", "image")
"""The content types whose pieces can be shown on pictures of their pages."""

_KEPT = (
    *("chunk_number", "token_count", "page_start", "page_end", "cut", "reason"),
    *("doubt", "boxes", "links"),
)


def pieces_of(
    document: "Document", candidates: Iterable[Mapping[str, Any]]
) -> list[dict[str, Any]]:
    headings = {block.start: block.end for block in document.blocks if block.kind == "heading"}
    return lay_out(document.content, candidates, headings)


def lay_out(
    text: str, candidates: Iterable[Mapping[str, Any]], headings: Mapping[int, int] | None = None
) -> list[dict[str, Any]]:
    """Rows of `candidates`, each with its content split into prefix, overlap, body and suffix.

    The four parts spell the content. A removal has no `chunk_number`, and only a body.
    A section's first chunk has the end of its heading path in its own text. With `headings`, each
    one's end by its start, those join the prefix.
    """
    pieces, reached = [], 0
    for row in sorted(
        candidates, key=lambda r: (r["char_start"], r.get("chunk_number") is not None)
    ):
        start, end, content = row["char_start"], row["char_end"], row["content"]
        own = text[start:end]
        # A plug-in's chunk need not hold its span word for word.
        is_placed = bool(own) and own in content
        prefix, body, suffix = content.rpartition(own) if is_placed else ("", content, "")
        repeated = max(0, reached - start) if is_placed else 0
        if headings and is_placed and not repeated:
            lead = _after_headings(text, start, headings) - start
            prefix, body = prefix + body[:lead], body[lead:]
        parts = {
            "prefix": prefix,
            "overlap": body[:repeated],
            "body": body[repeated:],
            "suffix": suffix,
        }
        pieces.append({key: row.get(key) for key in _KEPT} | parts)
        reached = max(reached, end)
    return pieces


def _after_headings(text: str, offset: int, headings: Mapping[int, int]) -> int:
    while headings.get(offset, offset) > offset:
        offset = headings[offset]
        while text.startswith("\n", offset):
            offset += 1
    return offset
