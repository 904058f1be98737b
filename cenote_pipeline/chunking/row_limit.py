"""Keeps a chunk to the `table_rows` setting."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from zlib import crc32

from cenote_pipeline.chunking.ranks import Rank, Region
from cenote_pipeline.document.model import Block, Document

_ABOVE_A_ROW = frozenset(["title", "lead_in", "unit", "names", "section"])


@dataclass
class _Share:
    """Part of a region, which gives it its context."""

    whole: Region
    start: int
    body: int
    end: int

    def ranks(self) -> Sequence[Rank]:
        return self.whole.ranks()

    def frame(self, start: int, end: int) -> tuple[str, str]:
        return self.whole.frame(start, end)

    def context(self) -> int:
        return self.whole.context()


class RowLimit:
    """With `most` at 0, there is no limit. Section rows and a line of names do not count."""

    def __init__(self, document: Document, most: int) -> None:
        self._text, self._most = document.content, most
        self._rows: list[Block] = []
        self._cuts: list[int] = []
        """For each row, where the title or the section rows right above it begin."""
        lead = None
        for block in document.blocks if most else ():
            if block.role in _ABOVE_A_ROW:
                lead = block.start if lead is None else lead
                continue
            if block.kind == "table_row":
                self._rows.append(block)
                self._cuts.append(block.start if lead is None else lead)
            lead = None
        self._starts = [row.start for row in self._rows]

    def count(self, start: int, end: int) -> int:
        """How many rows that count have text between two offsets."""
        first = bisect_left(self._starts, start)
        is_inside_one = first > 0 and self._rows[first - 1].end > start
        return bisect_left(self._starts, end) - first + is_inside_one

    def allows(self, start: int, end: int) -> bool:
        return not self._most or self.count(start, end) <= self._most

    def shares(self, region: Region) -> list[Region]:
        """The region in parts, none of which has too many rows."""
        if self.allows(region.start, region.end):
            return [region]
        first, last = (bisect_left(self._starts, at) for at in (region.start, region.end))
        offsets = [region.start, *sorted(self._cuts_among(first, last)), region.end]
        return [_Share(region, a, max(a, region.body), b) for a, b in pairwise(offsets)]

    def _cuts_among(self, first: int, last: int) -> Iterator[int]:
        """Rows' hashes choose, since counting from the top would move each cut after a new row."""
        hashes = {at: self._hash(at) for at in range(first, last)} if self._most > 1 else {}
        runs = [(first, last)]
        while runs:
            low, high = runs.pop()
            if high - low <= self._most:
                continue
            # Both sides get half of the limit, and both fit where one cut is enough.
            margin = max((self._most + 1) // 2, (high - low) // 8)
            if high - low <= 2 * self._most:
                margin = max(margin, high - low - self._most)
            choices = range(low + margin, high - margin + 1)
            at = min(choices, key=hashes.__getitem__) if hashes else (low + high) // 2
            yield self._cuts[at]
            runs += (low, at), (at, high)

    def _hash(self, at: int) -> int:
        row = self._rows[at]
        return crc32(self._text[row.start : row.end].encode(errors="replace"))
