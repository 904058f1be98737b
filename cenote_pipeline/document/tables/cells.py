"""Cells as a reader gives them, and the columns in which they stand."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from cenote_pipeline.document.figures import kind_of

SAMPLE_ROWS = 20
"""How many rows are looked at to learn what a column holds."""
_LONGEST_REPEAT = 300
"""Characters. A cell that spans rows is repeated in each, which prose must not be."""
_WIDEST_SPAN = 1000
"""Columns, as in HTML."""
_START, _END = attrgetter("start"), attrgetter("end")


class Cell(Struct, frozen=True, gc=False):
    """A cell, and how many rows and columns it covers.

    `is_bold` stands for any way in which a header is set apart, such as shading. `indent` is in
    any unit, and counts for a row's first cell. Without a `column`, it takes the next free one.
    `pieces` are for a reader of pages, to remember what it made the cell of.
    """

    text: str
    rows: int = 1
    columns: int = 1
    is_bold: bool = False
    indent: float = 0
    column: int | None = None
    pieces: Sequence[Any] = ()


CellRows = Iterable[Sequence[Cell] | Sequence[str]]
"""As in HTML, a row leaves out the places that a span covers."""


class Placed(Struct, gc=False):
    """A cell that has text, from column `start` to before `end`."""

    text: str
    start: int
    end: int
    is_bold: bool = False
    last_row: int = 0
    is_from_above: bool = False

    @property
    def is_wide(self) -> bool:
        return self.end - self.start > 1


class Row(Struct, gc=False):
    """A row that has text. `number` counts the blank ones too."""

    cells: list[Placed]
    number: int
    follows_gap: bool = False
    indent: float = 0

    @property
    def texts(self) -> list[str]:
        return [cell.text for cell in self.cells]

    @property
    def is_lone(self) -> bool:
        return len(self.cells) == 1

    @property
    def is_bold(self) -> bool:
        """The first cell may differ: it is often a unit in a header, and bold in any row."""
        return all(cell.is_bold for cell in self.cells[1:] or self.cells)

    @property
    def is_all_bold(self) -> bool:
        return self.cells[0].is_bold and self.is_bold

    @property
    def has_amounts(self) -> bool:
        return any(kind_of(cell.text) == "number" for cell in reversed(self.cells))

    def under(self, other: Placed) -> list[Placed]:
        """The cells that share a column with a cell of another row."""
        first = bisect_right(self.cells, other.start, key=_END)
        return self.cells[first : bisect_left(self.cells, other.end, key=_START)]


def placed_rows(rows: CellRows, clean: Callable[[str], str]) -> Iterator[Row]:
    """The rows that have text, each with the cells that reach down into it."""
    above: list[Placed] = []
    follows_gap = False
    for number, given in enumerate(rows):
        indent, is_covered = 0.0, False
        if given and isinstance(given[0], str):
            cells = _plain_cells(given, clean)  # type: ignore[arg-type]
        else:
            own: Sequence[Cell] = given  # type: ignore[assignment]
            cells = _spanning_cells(own, number, above, clean)
            above = [_continued(cell, cells) for cell in cells if cell.last_row > number]
            cells = [cell for cell in cells if cell.text]
            indent = next((cell.indent for cell in own if cell.text), 0)
            if is_covered := bool(cells) and all(cell.is_from_above for cell in cells):
                cells = []
        if cells:
            yield Row(cells, number, follows_gap, indent)
        follows_gap = not cells and not is_covered


def full_rows(rows: Sequence[Row], start: int = 0) -> list[Row]:
    """A sample from `start` on, without one-cell rows. It stops at what may be a new header."""
    sample, full = rows[start : start + SAMPLE_ROWS], list[Row]()
    is_after_line = False
    for row in sample:
        if len(row.cells) == 1:
            is_after_line = True
            continue
        may_begin = full and (is_after_line or row.follows_gap)
        if may_begin and not row.has_amounts and full[-1].has_amounts:
            break
        full.append(row)
        is_after_line = False
    return full or list(sample)


def left_edge(rows: Iterable[Row]) -> int:
    return min([row.cells[0].start for row in rows], default=0)


def first_of_lone_rows(rows: Sequence[Row], least: int, end: int) -> int:
    """Where the run of one-cell rows begins that ends before `end`."""
    while end > least and rows[end - 1].is_lone:
        end -= 1
    return end


def column_places(rows: Iterable[Row]) -> list[int]:
    """The fewest columns that every cell touches one of: those that a person would count."""
    places: list[int] = []
    for end, start in sorted({(cell.end, cell.start) for row in rows for cell in row.cells}):
        if not places or places[-1] < start:
            places.append(end - 1)
    return places


def _plain_cells(texts: Sequence[str], clean: Callable[[str], str]) -> list[Placed]:
    # Most rows are clean already, which is far quicker to see in one piece.
    line = "|".join(texts)
    if " |" in line or "| " in line or " ".join(clean(line).split()) != line:
        texts = [" ".join(clean(text).split()) for text in texts]
    return [Placed(text, column, column + 1) for column, text in enumerate(texts) if text]


def _spanning_cells(
    row: Sequence[Cell], number: int, above: list[Placed], clean: Callable[[str], str]
) -> list[Placed]:
    placed, waiting, free = list[Placed](), deque(above), 0
    for cell in row:
        wanted = cell.column or 0
        while waiting and waiting[0].start <= max(free, wanted):
            placed.append(waiting.popleft())
            free = max(free, placed[-1].end)
        if cell.column is not None and wanted < free:  # A merged cell hides it.
            continue
        start = max(free, wanted)
        free = start + max(1, min(cell.columns, _WIDEST_SPAN - start))
        text = cell.text and " ".join(clean(cell.text).split())
        placed.append(Placed(text, start, free, cell.is_bold, number + cell.rows - 1))
    return [*placed, *waiting]


def _continued(cell: Placed, row: list[Placed]) -> Placed:
    """A cell in the rows below its first. An amount stands once, or it would be counted twice."""
    if cell.is_from_above:
        return cell
    first = next((other for other in row if other.text), cell)
    is_amount = first is not cell and kind_of(cell.text) == "number"
    is_repeated = not is_amount and len(cell.text) <= _LONGEST_REPEAT
    return replace(cell, text=cell.text if is_repeated else "", is_from_above=True)
