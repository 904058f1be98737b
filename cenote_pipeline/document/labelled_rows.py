"""Tables as labelled rows: `Vessel: Petrel | Cargo: flour`."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from cenote_pipeline.document.cleaning import clean_line, clean_text

# Names and row-spanning cells are repeated in every row, so prose must not pass for either.
_LONGEST_NAME = 120
_LONGEST_REPEAT = 300
_WIDEST_SPAN = 1000
_JOINT = " | "
_TYPED_CELL = re.compile(r"(?:^| \| )([^|:\n]{1,80}: |)")


class Cell(NamedTuple):
    """A cell, and how many rows and columns it covers."""

    text: str
    rows: int = 1
    columns: int = 1


class Row(NamedTuple):
    """A row's text, and the places in it that `Block.cells` keeps."""

    text: str
    cells: tuple[int, ...]


class _Placed(NamedTuple):
    text: str
    start: int
    end: int
    last_row: int


def labelled_rows(
    rows: Sequence[Sequence[str]],
    names: Sequence[str],
    clean: Callable[[str], str] = clean_text,
    *,
    is_continued: bool = False,
) -> list[Row]:
    """One line per row. The header is a line too where the labels would not show all of it."""
    names = [clean_line(name) for name in names]
    labels = [_label(name) for name in names]
    unseen = {column for column, name in enumerate(names) if name}
    lines = []
    for row in rows:
        cells = [cell and " ".join(clean(cell).split()) for cell in row]
        labels += [""] * (len(cells) - len(labels))
        if unseen:
            unseen.difference_update(column for column, cell in enumerate(cells) if cell)
        lines.append(_row(zip(labels, cells, strict=False)))
    if not is_continued and (unseen or any(len(name) > _LONGEST_NAME for name in names)):
        lines.insert(0, _row(("", name) for name in names))
    return lines


def spanned_rows(rows: Sequence[Sequence[Cell]], header_rows: int) -> list[Row]:
    """Like `labelled_rows`, for a table whose cells may span and whose header has any height."""
    grid = list(_placed(rows))
    width = max((cell.end for row in grid for cell in row), default=0)
    header, body = grid[:header_rows], grid[header_rows:]
    lines = []
    while len(header) > 1 and _is_banner(header[0], width):
        lines.append(_row([("", header.pop(0)[0].text)]))
    names = _column_names(header, width)
    shown: set[int] = set()
    labelled = []
    for row in body:
        if _is_banner(row, width):
            labelled.append(_row([("", row[0].text)]))
            continue
        cells = [cell for cell in row if cell.text]
        labelled.append(_row((_span_label(names, cell), cell.text) for cell in cells))
        shown.update(column for cell in cells for column in range(cell.start, cell.end))
    if any(len(name) > _LONGEST_NAME or (name and i not in shown) for i, name in enumerate(names)):
        lines.append(_row(("", name) for name in dict.fromkeys(names)))
    return lines + labelled


def typed_cells(row: str) -> tuple[int, ...]:
    """`Block.cells` for a row that came as text alone: typed, stored long ago, or from a step."""
    return tuple(offset for cell in _TYPED_CELL.finditer(row) for offset in cell.span(1))


def _row(labelled: Iterable[tuple[str, str]]) -> Row:
    texts, cells, start = [], list[int](), 0
    for label, value in labelled:
        if value:
            texts.append(text := label + value)
            cells += start, start + len(label)
            start += len(text) + len(_JOINT)
    return Row(_JOINT.join(texts), tuple(cells))


def _placed(rows: Sequence[Sequence[Cell]]) -> Iterator[list[_Placed]]:
    """Each row's cells with their columns, among them those that reach down from above."""
    above: dict[int, _Placed] = {}
    for number, row in enumerate(rows):
        placed, column = list(above.values()), 0
        for cell in row:
            while column in above:
                column = above[column].end
            end = column + max(1, min(cell.columns, _WIDEST_SPAN - column))
            placed.append(_Placed(clean_line(cell.text), column, end, number + cell.rows - 1))
            column = end
        placed.sort(key=lambda cell: cell.start)
        yield placed
        above = {
            cell.start: cell if len(cell.text) <= _LONGEST_REPEAT else cell._replace(text="")
            for cell in placed
            if cell.last_row > number
        }


def _is_banner(row: list[_Placed], width: int) -> bool:
    return len(row) == 1 and width > 1 and row[0].end - row[0].start == width


def _column_names(header: list[list[_Placed]], width: int) -> list[str]:
    parts: list[dict[str, None]] = [{} for _ in range(width)]
    for cell in (cell for row in header for cell in row if cell.text):
        for column in range(cell.start, cell.end):
            parts[column][cell.text] = None
    return [" / ".join(column) for column in parts]


def _span_label(names: list[str], cell: _Placed) -> str:
    return _label(", ".join(dict.fromkeys(filter(None, names[cell.start : cell.end]))))


def _label(name: str) -> str:
    if len(name) > _LONGEST_NAME:
        name = name[: _LONGEST_NAME // 2].rsplit(" ", 1)[0] + "…"
    return f"{name.removesuffix(':').rstrip()}: " if name else ""
