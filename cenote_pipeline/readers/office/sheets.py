"""A workbook's sheets in order, whichever format they came from."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from cenote_pipeline.document import flow
from cenote_pipeline.document.builder import DocumentBuilder
from cenote_pipeline.readers.grids.cells import Grid
from cenote_pipeline.readers.grids.regions import write_grid

_STOCK_NAME = re.compile(r"(sheet|tabelle|feuil(le)?|hoja|foglio|blad|planilha|лист) ?1?", re.I)


@dataclass
class Sheet:
    """`extras` lie outside the cells: text boxes, comments, the printed header and footer."""

    name: str
    is_hidden: bool
    grid: Grid = field(default_factory=Grid)
    extras: list[flow.Item] = field(default_factory=list)


def write_sheets(builder: DocumentBuilder, sheets: Iterable[Sheet]) -> None:
    for number, sheet in enumerate(sheets, 1):
        builder.page(number)
        if sheet.is_hidden:
            builder.remove(f"Hidden sheet: {sheet.name}")
            continue
        # "Sheet1" says nothing, and would stand in every chunk and pass for the title.
        is_named = number > 1 or not _STOCK_NAME.fullmatch(sheet.name)
        if is_named and (sheet.grid.rows or flow.flatten(sheet.extras)):
            builder.heading(sheet.name, 1)
        write_grid(builder, sheet.grid, title_level=1 + is_named)
        flow.write(builder, sheet.extras)
