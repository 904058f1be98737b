"""Which chunks hold text that the reader was unsure of."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from cenote_pipeline.document.model import Candidate, Document

Doubt = Literal["table", "page", "encoding", "hidden"]


def doubts_of(document: Document, candidates: Sequence[Candidate]) -> list[Doubt | None]:
    """`table` for rows that have no labels, `page` for text of a page that fell back, `encoding`
    for letters that a weak guess at the code page gave, and `hidden` for text that may not show.
    """
    rows = [(block.start, block.end) for block in document.blocks if block.role == "in_doubt"]
    starts = [*(page.start for page in document.pages), len(document.content)]
    spans = zip(document.pages, pairwise(starts), strict=True)
    pages = [(start, end) for page, (start, end) in spans if page.in_doubt and start < end]

    def doubt_of(candidate: Candidate) -> Doubt | None:
        if document.may_hold_hidden:
            return "hidden"
        if document.encoding_in_doubt and not candidate.content.isascii():
            return "encoding"
        return "table" if _meets(rows, candidate) else "page" if _meets(pages, candidate) else None

    return list(map(doubt_of, candidates))


def _meets(spans: list[tuple[int, int]], candidate: Candidate) -> bool:
    first = bisect_right(spans, candidate.start, key=lambda span: span[1])
    return first < len(spans) and spans[first][0] < candidate.end
