"""The check boxes and option buttons on a sheet, which lie over its cells in an old drawing."""

import re
from html import unescape

from cenote_pipeline.readers.grids.cells import Grid

# Excel writes this part as loose HTML, which an XML parser refuses.
_SHAPE = re.compile(r"<(?:\w+:)?shape\b")
_CONTROL = re.compile(r"""ObjectType=["'](?:Checkbox|Radio)["']""")
_ANCHOR = re.compile(
    r":Anchor>\s*+(\d{1,5}),\s*+\d++,\s*+(\d{1,7}),\s*+(\d{1,5}),\s*+\d++,\s*+\d++,\s*+(\d{1,7})"
)
_CHECKED = re.compile(r":Checked>\s*+1|:Checked/>")
_HIDDEN = re.compile(r"visibility:\s*+hidden")
_TAG = re.compile(r"<[^<>]*+>")
_HALF_A_ROW = 10
"""Pixels. A box is drawn taller than its row, and so often begins low in the row above."""


def add_check_boxes(grid: Grid, drawing: str) -> None:
    """Write each box's state and caption into the cell under it, so that it stays with its row."""
    for shape in _SHAPE.split(drawing)[1:]:
        if (
            not _CONTROL.search(shape)
            or _HIDDEN.search(shape)
            or not (anchor := _ANCHOR.search(shape))
        ):
            continue
        left, top, offset, bottom = map(int, anchor.groups())
        row = 1 + (top + 1 if offset >= _HALF_A_ROW and bottom > top else top)
        caption = shape.partition("textbox")[2].partition(">")[2].partition(":ClientData")[0]
        caption = unescape(_TAG.sub(" ", caption).rpartition("<")[0])
        mark = "☒" if _CHECKED.search(shape) else "☐"
        number, column = _corner_of_merge(grid, row, left + 1)
        cells = grid.rows.setdefault(number, {})
        # The cell under a box is often the one that keeps its state.
        own = "" if (text := cells.get(column, "")) in ("TRUE", "FALSE") else text
        parts = (
            (own, mark, caption) if caption.strip() or own.startswith(("☒", "☐")) else (mark, own)
        )
        grid.rows[number] = dict(
            sorted((cells | {column: " ".join(" ".join(parts).split())}).items())
        )


def _corner_of_merge(grid: Grid, row: int, column: int) -> tuple[int, int]:
    for (top, left), (height, width) in grid.spans.items():
        if top <= row < top + height and left <= column < left + width:
            return top, left
    return row, column
