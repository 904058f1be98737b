"""A sheet's cells, and the blocks that blank rows and columns cut them into."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice

SAMPLE_ROWS = 50

Rows = dict[int, dict[int, str]]
"""The cells that are not blank, by row and column, both in rising order. No row is empty."""


@dataclass
class Grid:
    """A sheet. `spans` has the height and width of each merged cell, by its row and column."""

    rows: Rows = field(default_factory=dict)
    spans: dict[tuple[int, int], tuple[int, int]] = field(default_factory=dict)
    bold_rows: set[int] = field(default_factory=set)

    def add_row(self, number: int, cells: Iterable[str]) -> None:
        if row := {column: text for column, cell in enumerate(cells) if (text := cell.strip())}:
            self.rows[number] = row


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


def blocks(grid: Grid) -> Iterator[Rows]:
    """Groups of adjacent cells, from top to bottom and then from left to right."""
    for band in _runs(list(grid.rows)):
        for step in _steps({number: grid.rows[number] for number in band}):
            yield from _side_by_side(step)


def split(rows: Rows, count: int) -> tuple[Rows, Rows]:
    items = list(rows.items())
    return dict(items[:count]), dict(items[count:])


def top_rows(rows: Rows) -> Rows:
    return dict(islice(rows.items(), SAMPLE_ROWS))


def columns_of(rows: Rows) -> list[int]:
    return sorted(set[int]().union(*rows.values()))


def dense(rows: Rows, columns: list[int]) -> list[list[str]]:
    return [[row.get(column, "") for column in columns] for row in rows.values()]


def _steps(band: Rows) -> Iterator[Rows]:
    """Split between two tables that touch only at a corner."""
    step: Rows = {}
    right = 0
    for number, row in band.items():
        if len(step) > 1 and len(row) > 1 and min(row) > right and len(step[number - 1]) > 1:
            yield step
            step, right = {}, 0
        step[number] = row
        right = max(right, next(reversed(row)))
    yield step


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
    """Whether two blocks repeat each other's names, or are each whole but differ in height."""
    tops = [next((r for r in block.values() if len(r) > 1), None) for block in (left, right)]
    if not tops[0] or not tops[1] or min(len(left), len(right)) < 2:
        return False
    if set(tops[0].values()) & set(tops[1].values()):
        return True
    tables = [[n for n, row in block.items() if len(row) > 1] for block in (left, right)]
    are_whole = all(len(t) > 1 and t[-1] - t[0] == len(t) - 1 for t in tables)
    return are_whole and tables[0] != tables[1]


def _within(rows: Rows, columns: list[int]) -> Rows:
    cut = ((number, {c: row[c] for c in columns if c in row}) for number, row in rows.items())
    return {number: row for number, row in cut if row}


def _runs(numbers: Sequence[int]) -> Iterator[list[int]]:
    for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        yield [number for _, number in run]
