"""A workbook's sheets in order, whichever format they came from."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from cenote_pipeline.document import flow
from cenote_pipeline.document.builder import DocumentBuilder
from cenote_pipeline.document.links import Run
from cenote_pipeline.readers.grids.cells import Grid
from cenote_pipeline.readers.grids.regions import write_grid
from cenote_pipeline.readers.office.colors import WHITE, Color, is_lost
from cenote_pipeline.readers.office.number_formats import Formatter, formatter, general
from cenote_pipeline.readers.office.sheet_hiding import Area, Hiding, Place

Pasted = Literal["", "sheet", "range"]
"""What shows of a workbook inside another file: all, its active sheet, or a range of that."""
_STOCK_NAME = re.compile(r"(sheet|tabelle|feuil(le)?|hoja|foglio|blad|planilha|лист) ?1?", re.I)
_COLORS_ITSELF = re.compile(r"(?i)\[(?:black|blue|cyan|green|magenta|red|white|yellow|color)")
_SHOWS_NOTHING = re.compile(r'(?:(?:""|[ ])*;){3}(?:""|[ ])*')
_HYPERLINK = re.compile(r'(?i)(?:\w+:=)?HYPERLINK\(\s*"((?:[^"]|"")++)"\s*[,;)]')
MAY_BE_STRUCK = flow.Omitted(
    "[cells that may be struck out] Conditional formatting does that here, and is not marked.",
    "unreadable",
)


class Look(NamedTuple):
    """How a style shows a cell. It `is_faint` if its letters have the colour of its `ground`."""

    shown: Formatter = general
    ground: Color | None = WHITE
    is_filled: bool = False
    is_faint: bool = False
    is_blank: bool = False
    is_bold: bool = False
    is_struck: bool = False


def look_of(
    code: str, ink: Color | None, ground: Color | None, *, from_1904: bool = False, **marks: bool
) -> Look:
    """From a number format and the colours. `marks` are the look's other fields."""
    is_blank = bool(_SHOWS_NOTHING.fullmatch(code))
    is_faint = is_lost(ink, ground) and not _COLORS_ITSELF.search(code)
    shown = general if is_blank else formatter(code, from_1904=from_1904)
    return Look(shown, ground, is_faint=is_faint, is_blank=is_blank, **marks)


def address_of(formula: str) -> str:
    """Where a formula leads, if it is a hyperlink that spells its address out."""
    return found[1].replace('""', '"') if (found := _HYPERLINK.match(formula)) else ""


@dataclass
class Sheet:
    """`extras` lie outside the cells: text boxes, comments, the printed header and footer."""

    name: str
    is_hidden: bool
    grid: Grid = field(default_factory=Grid)
    extras: list[flow.Item] = field(default_factory=list)
    hiding: Hiding = field(default_factory=Hiding)
    links: dict[Place, Sequence[Run]] = field(default_factory=dict)

    def link(self, area: Area, url: str) -> None:
        """The text of each cell in the area leads to this address."""
        rows, numbers = self.grid.rows, range(area.top, area.bottom + 1)
        for row in min(numbers, rows, key=len) if url else ():
            for column, text in rows.get(row, {}).items():
                if area.holds(row, column):
                    self.links[row, column] = [(text, url)]

    def hide(self, place: Place, look: Look, rest: str = "") -> None:
        """Note a cell of which its look shows nothing, or only a `rest`."""
        if look.is_blank:
            self.hiding.covered.add(place)
        else:
            (self.hiding.faint if look.is_filled else self.hiding.white)[place] = rest


def write_sheets(builder: DocumentBuilder, sheets: Iterable[Sheet]) -> None:
    for number, sheet in enumerate(sheets, 1):
        builder.page(number)
        if sheet.is_hidden:
            builder.remove(f"Hidden sheet: {sheet.name}")
            continue
        for place, runs in sheet.links.items():
            sheet.grid.link(*place, runs)
        grid, records = sheet.hiding.apply(sheet.grid)
        for record in records:
            builder.remove(record)
        # "Sheet1" says nothing, and would stand in every chunk and pass for the title.
        is_named = number > 1 or not _STOCK_NAME.fullmatch(sheet.name)
        if is_named and (grid.rows or flow.flatten(sheet.extras)):
            builder.heading(sheet.name, 1)
        write_grid(builder, grid, title_level=1 + is_named, has_links=bool(sheet.links))
        flow.write(builder, sheet.extras)
