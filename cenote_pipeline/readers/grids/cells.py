"""A sheet's cells, and the blocks that blank rows and columns cut them into."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from cenote_pipeline.document.figures import kind_of
from cenote_pipeline.document.links import Run

Rows = dict[int, dict[int, str]]
"""The cells that are not blank, by row and column, both in rising order. No row is empty."""


class LinkedText(str):
    """A cell's text with its links, which so move with the cell, and go if it is hidden."""

    runs: Sequence[Run] = ()


@dataclass
class Grid:
    """A sheet. `spans` has the height and width of each merged cell, by its row and column."""

    rows: Rows = field(default_factory=dict)
    spans: dict[tuple[int, int], tuple[int, int]] = field(default_factory=dict)
    bold_rows: set[int] = field(default_factory=set)

    def add_row(self, number: int, cells: Iterable[str]) -> None:
        if row := {column: text for column, cell in enumerate(cells) if (text := cell.strip())}:
            self.rows[number] = row

    def link(self, row: int, column: int, runs: Sequence[Run]) -> None:
        self.rows[row][column] = text = LinkedText(self.rows[row][column])
        text.runs = runs


def without_covered_rows(grid: Grid) -> Grid:
    """The grid without the rows that only look blank, because merged cells reach into them."""
    reach: dict[int, int] = {}
    for (top, left), (height, _) in grid.spans.items():
        if height > 1 and left in grid.rows.get(top, ()):
            reach[top] = max(reach.get(top, 0), top + height)
    if not reach:
        return grid
    old, new = list(grid.rows), dict[int, int]()
    covered_until = last = 0
    for number in old:
        is_after_gap = number > covered_until
        last = new[number] = last + 1 + is_after_gap
        covered_until = max(covered_until, reach.get(number, number + 1))
    spans = {
        (new[top], left): (bisect_left(old, top + height) - bisect_left(old, top), width)
        for (top, left), (height, width) in grid.spans.items()
        if left in grid.rows.get(top, ())
    }
    rows = {new[number]: row for number, row in grid.rows.items()}
    return Grid(rows, spans, {new[number] for number in grid.bold_rows})


def bands(grid: Grid) -> Iterator[list[Rows]]:
    """Groups of adjacent cells from top to bottom, each with those that stand beside it."""
    for band in _runs(list(grid.rows)):
        steps = _steps({number: grid.rows[number] for number in band})
        yield [block for step in steps for block in _side_by_side(step)]


def columns_of(rows: Rows) -> list[int]:
    return sorted(set[int]().union(*rows.values()))


def _steps(band: Rows) -> list[Rows]:
    """Split between two tables that touch only at a corner."""
    steps: list[Rows] = []
    step: Rows = {}
    right = 0
    for number, row in band.items():
        if len(step) > 1 and len(row) > 1 and min(row) > right and len(step[number - 1]) > 1:
            steps.append(step)
            step, right = {}, 0
        step[number] = row
        right = max(right, next(reversed(row)))
    return [*steps, step]


def _side_by_side(band: Rows) -> list[Rows]:
    """Split at empty columns that part two tables. One that only gives air parts nothing."""
    groups = list(_runs(columns_of(band)))
    parts, pending = [], groups[0]
    for group in groups[1:]:
        is_wide = len(pending) > 1 and len(group) > 1
        if is_wide and _are_apart(left := _within(band, pending), _within(band, group)):
            parts.append(left)
            pending = group
        else:
            pending = pending + group
    return [*parts, _within(band, pending)] if parts else [band]


def _are_apart(left: Rows, right: Rows) -> bool:
    """Whether the right block is a table of its own, and not further columns of the left."""
    tables = [[n for n, row in block.items() if len(row) > 1] for block in (left, right)]
    if not all(tables) or min(len(left), len(right)) < 2:
        return False
    names = left[tables[0][0]].values()
    # One table's header would run on across the empty column.
    beside = [kind_of(text) for text in right.get(tables[0][0], {}).values()]
    if all(kind_of(name) == "text" for name in names) and "number" in beside:
        return True
    firsts = [kind_of(next(iter(right[number].values()))) for number in tables[1][1:]]
    same_rows = tables[0][-1] == tables[1][-1]
    if same_rows and firsts.count("number") * 2 > len(firsts):
        left_firsts = [kind_of(next(iter(left[number].values()))) for number in tables[0][1:]]
        if left_firsts.count("text") * 2 > len(left_firsts):
            return False  # Figures alone, which need the names of the rows on the left.
    if set(names) & set(right[tables[1][0]].values()):
        return True
    are_whole = all(len(t) > 1 and t[-1] - t[0] == len(t) - 1 for t in tables)
    return are_whole and tables[0] != tables[1]


def _within(rows: Rows, columns: list[int]) -> Rows:
    cut = ((number, {c: row[c] for c in columns if c in row}) for number, row in rows.items())
    return {number: row for number, row in cut if row}


def _runs(numbers: Sequence[int]) -> Iterator[list[int]]:
    for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        yield [number for _, number in run]
