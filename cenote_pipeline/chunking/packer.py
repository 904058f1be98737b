"""The one packer: it splits a span that is too large at its best boundary, then each half.

Filling chunks from the left would move every cut after an edit. Here a boundary's merit depends
only on the text around it, so an edit moves the cuts next to it and no others.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple, Protocol

from msgspec import Struct

from cenote_pipeline.chunking import boundaries
from cenote_pipeline.chunking.boundaries import Finder
from cenote_pipeline.chunking.limits import Limits
from cenote_pipeline.chunking.merit import merits
from cenote_pipeline.model import Candidate

_EVEN_SHARE = 0.45
"""Within a rank, cuts that leave this share of a chunk on both sides come first."""
_LONGEST_TOKEN = 128


class Rank(NamedTuple):
    """One kind of boundary.

    `overlap` finds where the text that is repeated after such a cut may begin; without it nothing
    is repeated. A `firm` rank would rather leave a small piece than hand over to a lower one.
    """

    name: str
    find: Finder
    overlap: Finder | None = None
    firm: bool = False


class Piece(Struct, gc=False):
    """A slice of the text with the context around it. `size` covers all three."""

    before: str
    start: int
    end: int
    after: str
    size: int
    cut: str

    def candidate(self, text: str, headings: tuple[str, ...] = (), level: int = 0) -> Candidate:
        content = f"{self.before}{text[self.start : self.end]}{self.after}"
        return Candidate(content, self.start, self.end, self.size, headings, level, self.cut)


class Region(Protocol):
    """A span to cut. Nothing is cut before `body`, so that a heading stays with its text."""

    start: int
    body: int
    end: int

    def ranks(self) -> Sequence[Rank]:
        """The kinds of boundary, best first."""

    def frame(self, start: int, end: int) -> tuple[str, str]:
        """The context that goes before and after the slice between two offsets."""

    def context(self) -> int:
        """The size of a usual frame."""


INSIDE_A_SENTENCE = (
    Rank("clause", boundaries.clauses, boundaries.words_or_graphemes),
    Rank("word", boundaries.words, boundaries.words_or_graphemes),
    Rank("word", boundaries.symbols, boundaries.words_or_graphemes),
    Rank("grapheme", boundaries.graphemes, boundaries.words_or_graphemes),
)
_LAST_RESORT = Rank("grapheme", boundaries.code_points)


class _Grid(NamedTuple):
    """A span's boundaries of one rank, its ends included, with the size up to each."""

    rank: Rank
    depth: int
    offsets: list[int]
    totals: list[int]
    merits: list[int]


class _Span(NamedTuple):
    """The text between two places of a grid, and the ranks of the cuts at its ends."""

    grid: _Grid
    first: int
    last: int
    opened_by: Rank | None
    closed_by: Rank | None


class Packer:
    """Cuts the text of a region at ranked boundaries, best rank first."""

    def __init__(self, text: str, region: Region, limits: Limits) -> None:
        self._text, self._region, self._limits = text, region, limits

    def pack(self) -> list[Piece]:
        """Pieces that cover the region in order, none of them larger than the size."""
        start, end = self._trim(self._region.start, self._region.end)
        if start == end:
            return []
        if end - start <= _LONGEST_TOKEN * self._limits.size:
            whole = self._framed(start, end, "end")
            if whole.size <= self._limits.size:
                return [whole]
        return list(self._split(start, end))

    def _split(self, start: int, end: int) -> Iterator[Piece]:
        """Sums of counts only steer the search: a piece is measured whole before it goes out."""
        self._ranks, self._special = self._region.ranks(), self._limits.measure("")
        room = self._limits.size - self._special - self._region.context()
        grid = self._grid(start, end, 0)
        spans = [_Span(grid, 0, len(grid.offsets) - 1, None, None)]
        previous = start
        while spans:
            span = spans.pop()
            grid, first, last, opened_by, _ = span
            # Overlap gives way before a sentence or a paragraph that fits by itself is cut.
            reserved = self._reserve(opened_by, room) if last - first > 1 else 0
            if grid.totals[last] - grid.totals[first] <= room - reserved or self._may_fit(span):
                start, end = self._trim(grid.offsets[first], grid.offsets[last])
                if start == end:
                    continue
                piece = self._piece(span, previous, start, end)
                if piece.size <= self._limits.size or end - start == 1:
                    previous = start
                    yield piece
                    continue
            spans += self._halves(span, room, reserved)

    def _may_fit(self, span: _Span) -> bool:
        """Whether a span with no boundary left is worth measuring, whatever its estimate says."""
        grid, first, last, _, _ = span
        if last - first > 1:
            return False
        size, length = (row[last] - row[first] for row in (grid.totals, grid.offsets))
        return size <= self._limits.size or length <= 1

    def _reserve(self, rank: Rank | None, room: int) -> int:
        return min(self._limits.overlap, room // 2) if rank and rank.overlap else 0

    def _halves(self, span: _Span, room: int, reserved: int) -> list[_Span]:
        """The span cut at its best boundary, last half first; or whole, on a lower rank's grid."""
        grid, first, last, opened_by, closed_by = span
        rank = grid.rank
        for low, high in self._windows(span, room, reserved):
            low = bisect_left(grid.totals, low, first + 1, last)
            high = bisect_right(grid.totals, high, first + 1, last)
            if low < high:
                at = _best(grid.merits, low, high)
                return [
                    _Span(grid, at, last, rank, closed_by),
                    _Span(grid, first, at, opened_by, rank),
                ]
        grid = self._grid(grid.offsets[first], grid.offsets[last], grid.depth + 1)
        return [_Span(grid, 0, len(grid.offsets) - 1, opened_by, closed_by)]

    def _windows(self, span: _Span, room: int, reserved: int) -> Iterator[tuple[float, float]]:
        """Ranges of the running total in which to cut, best first."""
        grid = span.grid
        low, high = grid.totals[span.first], grid.totals[span.last]
        left, right = room - reserved, room - self._reserve(grid.rank, room)
        small = min(self._limits.small, right // 2)
        even = max(small, right * _EVEN_SHARE)
        yield max(low + small, high - right), min(high - small, low + left)
        yield low + even, high - even
        yield low + small, high - small
        if grid.rank.firm:
            least = min(self._limits.least, small)
            yield max(low + least, high - room), min(high - least, low + room)
        if grid.rank.name == "grapheme":
            yield low, high

    def _grid(self, start: int, end: int, depth: int) -> _Grid:
        """The boundaries of the best rank, from `depth` down, that has any between two offsets."""
        text, measure, special = self._text, self._limits.measure, self._special
        start, end = self._trim(start, end)
        body = min(max(start, self._region.body), end)
        for rank in self._ranks[depth:]:
            if cuts := rank.find(text, body, end):
                break
            depth += 1
        else:
            rank, cuts = _LAST_RESORT, _LAST_RESORT.find(text, start, end)
        offsets = [start, *cuts, end]
        sizes = [measure(text[a:b]) - special for a, b in pairwise(offsets)]
        totals = list(accumulate(sizes, initial=0))
        if rank.name == "grapheme":
            # A token spans several graphemes, so their own counts add up to far too much.
            whole, total = measure(text[start:end]) - special, max(totals[-1], 1)
            totals = [size * whole // total for size in totals]
        return _Grid(rank, depth, offsets, totals, merits(text, offsets))

    def _piece(self, span: _Span, previous: int, start: int, end: int) -> Piece:
        """The span with its frame, and with as much of the piece before it as fits."""
        piece = self._framed(start, end, span.closed_by.name if span.closed_by else "end")
        if piece.size > self._limits.size and end - start == 1:
            return Piece("", start, end, "", self._limits.measure(self._text[start]), piece.cut)
        if span.opened_by and span.opened_by.overlap:
            spare = min(self._limits.overlap, self._limits.size - piece.size)
            for offset in self._overlaps(span.opened_by.overlap, previous, start, spare):
                longer = self._framed(offset, end, piece.cut)
                if longer.size <= self._limits.size:
                    return longer
        return piece

    def _overlaps(self, find: Finder, previous: int, start: int, most: int) -> Iterator[int]:
        """Offsets in the previous piece from which at most `most` is repeated, earliest first."""
        text, measure = self._text, self._limits.measure
        end = self._trim(previous, start)[1]
        offsets = find(text, max(previous, self._region.body - 1), end) if most > 0 else ()

        def is_short(offset: int) -> bool:
            return measure(text[self._trim(offset, end)[0] : end]) - self._special <= most

        for offset in offsets[bisect_left(offsets, True, key=is_short) :]:
            if is_short(offset):
                yield self._trim(offset, end)[0]

    def _framed(self, start: int, end: int, cut: str) -> Piece:
        before, after = self._region.frame(start, end)
        size = self._limits.measure(f"{before}{self._text[start:end]}{after}")
        return Piece(before, start, end, after, size, cut)

    def _trim(self, start: int, end: int) -> tuple[int, int]:
        """The span without white space at its ends, except for the indentation of a line."""
        text = self._text
        while end > start and text[end - 1].isspace():
            end -= 1
        first = start
        while first < end and text[first].isspace():
            first += 1
        if first == start:
            return start, end
        line = text.rfind("\n", max(start - 1, 0), first) + 1
        return (line if line or not start else first), end


def _best(merits: list[int], low: int, high: int) -> int:
    """Ties go to the middle, or text that repeats itself would take quadratic time."""
    best = max(merits[low:high])
    try:
        return merits.index(best, (low + high) // 2, high)
    except ValueError:
        return merits.index(best, low, high)
