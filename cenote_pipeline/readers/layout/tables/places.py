"""The columns of a table of figures, from where its entries stand over each other."""

from bisect import bisect, insort
from collections.abc import Sequence
from dataclasses import dataclass, field

from cenote_pipeline.readers.layout.page import Box
from cenote_pipeline.readers.layout.tables.entries import Entry, Strip, overlap

_ROUNDING = 2.0  # in points


@dataclass(slots=True, eq=False)
class Column(Box):
    """`strips` are those with an entry in the column, and `values` counts its figures."""

    strips: set[Strip] = field(default_factory=set)
    values: int = 0

    @property
    def has_figures(self) -> bool:
        return 2 * self.values > len(self.strips)

    def widen(self, box: Box) -> None:
        self.left, self.right = min(self.left, box.left), max(self.right, box.right)

    def absorb(self, other: "Column") -> None:
        self.widen(other)
        self.strips |= other.strips
        self.values += other.values


class Rules:
    """The level lines of a page, drawn or at the edge of a shaded area."""

    def __init__(self, rules: Sequence[Box]) -> None:
        self._rules = sorted((r for r in rules if r.width > r.bottom - r.top), key=lambda r: r.top)
        self._levels = [rule.top for rule in self._rules]

    def between(self, above: Box, below: Box) -> list[Box]:
        return self._rules[bisect(self._levels, above.y) : bisect(self._levels, below.y)]

    def part(self, above: Sequence[Box], below: Box) -> bool:
        """Whether a line runs between the two, and is more than the underlining of an entry."""
        return any(
            overlap(rule, below) > 0
            and any(overlap(rule, entry) > 0 for entry in above)
            and not any(_underlines(rule, entry) for entry in above)
            for rule in self.between(above[0], below)
        )


def _underlines(rule: Box, entry: Box) -> bool:
    return entry.left - _ROUNDING < rule.left and rule.right < entry.right + _ROUNDING


def find_columns(strips: Sequence[Strip]) -> list[Column]:
    """Entries side by side are in two columns, and entries over each other are in one.

    The narrow ones are placed first, so that a label which runs into an empty cell joins nothing.
    """
    columns: list[Column] = []
    spanning: list[Entry] = []
    placed = [(entry, strip) for strip in strips for entry in strip.entries]
    for entry, strip in sorted(placed, key=lambda p: (not p[0].is_value, p[0].right - p[0].left)):
        own = Column(entry.left, 0, entry.right, 0, {strip}, entry.is_value)
        met = [c for c in columns if c.left < entry.right and entry.left < c.right]
        is_label = entry is strip.entries[0] and not entry.is_value
        if len(met) > 1 and not _are_one(met):
            spanning.append(entry)
        elif is_label and any(c.has_figures and c is not columns[0] for c in met):
            continue  # The name of a total may stand under any column.
        elif met:
            for other in (*met[1:], own):
                met[0].absorb(other)
            columns = [column for column in columns if column not in met[1:]]
        else:
            insort(columns, own, key=lambda column: column.left)
    return _without_false_borders(columns, spanning)


def _are_one(columns: list[Column]) -> bool:
    strips = [strip for column in columns for strip in column.strips]
    return len(strips) == len(set(strips)) and len({c.has_figures for c in columns}) == 1


def _without_false_borders(columns: list[Column], spanning: list[Entry]) -> list[Column]:
    """Wide spaces part words too. A border counts if more rows keep it than cross it."""
    kept = columns[:1]
    for column in columns[1:]:
        last = kept[-1]
        crossing = [e for e in spanning if e.left < last.right and column.left < e.right]
        if (
            column.has_figures
            or len(last.strips & column.strips) > len(crossing)
            or (last.has_figures and len(kept) > 1)
        ):
            kept.append(column)
        else:
            last.absorb(column)
    return kept


def touched(box: Box, columns: Sequence[Box]) -> list[int]:
    return [i for i, c in enumerate(columns) if c.left < box.right and box.left < c.right]


def place_of(entry: Entry, columns: Sequence[Column]) -> int:
    """The column in which words start, or in which most of a figure stands."""
    if not entry.is_value and (met := touched(entry, columns)):
        return met[0]
    return nearest(entry, columns)


def nearest(box: Box, columns: Sequence[Box]) -> int:
    overlaps = [overlap(box, column) for column in columns]
    return overlaps.index(max(overlaps))


def off_centre(box: Box, columns: Sequence[Box]) -> float:
    return abs((columns[0].left + columns[-1].right) / 2 - box.x)


def are_aligned(a: Box, b: Box) -> bool:
    """Whether they share their start, their middle or their end."""
    return min(abs(a.left - b.left), abs(a.x - b.x), abs(a.right - b.right)) < _ROUNDING
