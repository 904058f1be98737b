"""What a workbook's author hid: rows, columns, and cells that cannot be read on their ground.

A filter or a folded group is only a view, which any reader undoes with a click, so its rows stay.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from math import ceil, floor
from typing import NamedTuple

from cenote_pipeline.readers.grids.cells import Grid
from cenote_pipeline.readers.hidden import RECORD, record_of

Place = tuple[int, int]
LAST_ROW, LAST_COLUMN = 1 << 20, 1 << 14
USUAL_WIDTH = 9.14  # characters
_DEEPEST_GROUP = 7
_RIM = 0.25  # of a cell's side, which may show beside a shape that hides its text


class Area(NamedTuple):
    """Its first and last row and column, counted as the sheet's grid counts them."""

    top: int
    left: int
    bottom: int
    right: int

    def holds(self, row: int, column: int) -> bool:
        return self.top <= row <= self.bottom and self.left <= column <= self.right


WHOLE_SHEET = Area(0, 0, LAST_ROW, LAST_COLUMN)


def wholly_within(top: float, left: float, bottom: float, right: float) -> Area:
    """The cells under a shape, whose sides are given in rows and columns with fractions."""
    return Area(
        ceil(top - _RIM), ceil(left - _RIM), floor(bottom + _RIM) - 1, floor(right + _RIM) - 1
    )


@dataclass
class Lines:
    """Rows or columns: those that do not show, and the depth of those that are in groups."""

    closed: set[int] = field(default_factory=set)
    depths: dict[int, int] = field(default_factory=dict)

    def add(self, numbers: Iterable[int], *, is_closed: bool, depth: int = 0) -> None:
        for number in numbers if is_closed or depth else ():
            if is_closed:
                self.closed.add(number)
            if depth:
                self.depths[number] = depth

    def hidden_by_hand(self) -> set[int]:
        """A group is folded only if all of it is closed."""
        hidden = set(self.closed)
        for depth in range(1, _DEEPEST_GROUP + 1) if hidden else ():
            grouped = sorted(number for number, own in self.depths.items() if own >= depth)
            for _, run in groupby(enumerate(grouped), lambda pair: pair[1] - pair[0]):
                if self.closed.issuperset(group := [number for _, number in run]):
                    hidden.difference_update(group)
        return hidden


@dataclass
class Hiding:
    """What a reader notes as it goes through a sheet.

    `faint` has what shows of each cell whose letters have the colour of its fill, and `white` the
    same for cells without a fill. But a rule may colour a cell in a `ruled` area, and a table's
    style may fill one in a `styled` area. A `covered` cell never shows, nor one off the `frame`.
    `boxes` are under opaque shapes, and `widths` those of the columns, in characters.
    """

    rows: Lines = field(default_factory=Lines)
    columns: Lines = field(default_factory=Lines)
    filtered: list[Area] = field(default_factory=list)
    faint: dict[Place, str] = field(default_factory=dict)
    white: dict[Place, str] = field(default_factory=dict)
    ruled: list[Area] = field(default_factory=list)
    styled: list[Area] = field(default_factory=list)
    covered: set[Place] = field(default_factory=set)
    frame: Area | None = None
    boxes: list[Area] = field(default_factory=list)
    widths: dict[int, float] = field(default_factory=dict)

    def cells_under(self, box: Area, grid: Grid) -> list[Place]:
        numbers = sorted(grid.rows)
        return [
            (row, column)
            for row in numbers[bisect_left(numbers, box.top) : bisect_right(numbers, box.bottom)]
            for column in grid.rows[row]
            if box.holds(row, column) and box.holds(*self._last_place(grid, row, column))
        ]

    def _last_place(self, grid: Grid, row: int, column: int) -> Place:
        """A cell may be merged, or its text may run on over empty ones."""
        if span := grid.spans.get((row, column)):
            return row + span[0] - 1, column + span[1] - 1
        rest = len(grid.rows[row][column]) / 2  # To hide the first half of a text is to hide it.
        while (rest := rest - self.widths.get(column, USUAL_WIDTH)) > 0 and column < LAST_COLUMN:
            if column + 1 in grid.rows[row]:
                break
            column += 1
        return row, column

    def apply(self, grid: Grid) -> tuple[Grid, list[str]]:
        """The grid as it shows, and the records of what it lacks."""
        self.covered.update(place for box in self.boxes for place in self.cells_under(box, grid))
        records = [self._clear_cells(grid)]
        rows, columns = self.rows.hidden_by_hand(), self.columns.hidden_by_hand()
        rows = {row for row in rows if not any(a.top <= row <= a.bottom for a in self.filtered)}
        if not rows and not columns and not self.frame:
            return grid, records
        used = set[int]().union(*grid.rows.values())
        if frame := self.frame:
            rows.update(row for row in grid.rows if not frame.top <= row <= frame.bottom)
            columns.update(column for column in used if not frame.left <= column <= frame.right)
        for name, count in (
            ("rows", len(rows & grid.rows.keys())),
            ("columns", len(columns & used)),
        ):
            records += [f"{RECORD}{name}: {count}"] * bool(count)
        return _without(grid, rows, columns), records

    def _clear_cells(self, grid: Grid) -> str:
        lost = []
        for (row, column), shown in self._unseen_cells():
            cells = grid.rows.get(row, {})
            lost += cells.get(column, "").split()[len(shown.split()) :]
            if shown and column in cells:
                cells[column] = shown
            elif cells.pop(column, None) and not cells:
                del grid.rows[row]
                grid.bold_rows.discard(row)
        return record_of(" ".join(lost))

    def _unseen_cells(self) -> Iterator[tuple[Place, str]]:
        for cells, areas in ((self.faint, self.ruled), (self.white, self.ruled + self.styled)):
            for place, shown in cells.items():
                if not any(area.holds(*place) for area in areas):
                    yield place, shown
        yield from ((place, "") for place in self.covered)


def _without(grid: Grid, rows: set[int], columns: set[int]) -> Grid:
    """The others close up, since a gap would part a table. A merged cell may still show."""
    gone_rows, gone_columns = sorted(rows), sorted(columns)

    def moved(row: int, column: int) -> Place:
        return row - bisect_left(gone_rows, row), column - bisect_left(gone_columns, column)

    result = Grid()
    for (top, left), (height, width) in grid.spans.items():
        start, end = moved(top, left), moved(top + height, left + width)
        if start[0] < end[0] and start[1] < end[1]:
            result.spans[start] = end[0] - start[0], end[1] - start[1]
    for number, cells in grid.rows.items():
        for column, text in cells.items():
            is_open = number not in rows and column not in columns
            if not is_open and (span := grid.spans.get((number, column))):
                start, end = moved(number, column), moved(number + span[0], column + span[1])
                is_open = start[0] < end[0] and start[1] < end[1]
            if is_open:
                row, place = moved(number, column)
                result.rows.setdefault(row, {})[place] = text
                if number in grid.bold_rows:
                    result.bold_rows.add(row)
    result.rows = {number: dict(sorted(row.items())) for number, row in sorted(result.rows.items())}
    return result
