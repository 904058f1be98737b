"""The sheets of an OpenDocument spreadsheet."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from cenote_pipeline.document import flow
from cenote_pipeline.document.flow import Item, Omitted
from cenote_pipeline.readers.hidden import record_of
from cenote_pipeline.readers.office.colors import WHITE, color_of
from cenote_pipeline.readers.office.markup import integer
from cenote_pipeline.readers.office.odf_hiding import Hider, ink_of
from cenote_pipeline.readers.office.odf_text import TextReader
from cenote_pipeline.readers.office.sheet_hiding import LAST_COLUMN
from cenote_pipeline.readers.office.sheets import MAY_BE_STRUCK, Look, Sheet, look_of
from cenote_pipeline.readers.office.symbols import struck
from cenote_pipeline.readers.office.xlsx_views import areas

_SHEET_NAME = re.compile(r"\$?(?:'[^']*'|[^\s:.']*)\.|\$")


class Sheets:
    """Reads the tables of one file. Rows and columns count from 1."""

    def __init__(self, reader: TextReader, hider: Hider) -> None:
        self._reader, self._hider = reader, hider
        self._looks: dict[str, Look] = {}

    def sheet(self, table: Element, *, is_shown: bool) -> Sheet:
        reader = self._reader
        is_hidden = not is_shown or reader.styles.look(table).get("display") == "false"
        if (sheet := Sheet(table.get("name", ""), is_hidden)).is_hidden:
            return sheet
        starts, styles = [0], [""]
        for first, count, line, is_hidden in _lines(table, "column"):
            starts.append(first)
            styles.append(line.get("default-cell-style-name", ""))
            numbers = range(first, min(first + count, LAST_COLUMN + 1))
            sheet.hiding.columns.add(numbers, is_closed=is_hidden)
        for number, count, row, is_hidden in _lines(table, "row"):
            cells = self._cells(sheet, row, number, starts, styles)
            for copy in range(reader.repeats(row, "rows", len(cells))) if cells else ():
                sheet.grid.rows[number + copy] = {
                    column: text for column, (text, _) in cells.items()
                }
                for column, (_, look) in cells.items():
                    if look.is_faint:
                        sheet.hide((number + copy, column), look)
            numbers = range(number, number + (count if cells else min(count, LAST_COLUMN)))
            sheet.hiding.rows.add(numbers, is_closed=is_hidden)
        for rule in table.iterfind("conditional-formats/*"):
            sheet.hiding.ruled += areas(_SHEET_NAME.sub("", rule.get("target-range-address", "")))
            names = (own.get("apply-style-name", "").replace(" ", "_20_") for own in rule)
            if (
                any(self._look(name).is_struck for name in names)
                and MAY_BE_STRUCK not in sheet.extras
            ):
                sheet.extras.append(MAY_BE_STRUCK)
        for shapes in table.iterfind("shapes"):
            sheet.extras += _without_tables(reader.items(shapes))
        return sheet

    def _cells(
        self, sheet: Sheet, row: Element, number: int, starts: list[int], styles: list[str]
    ) -> dict[int, tuple[str, Look]]:
        cells, column = {}, 1
        for cell in row:
            if cell.tag == "table-cell" and (len(cell) or "value-type" in cell.attrib):
                name = cell.get("style-name") or row.get("default-cell-style-name")
                look = self._look(name or styles[bisect_right(starts, column) - 1])
                if any(len(line) for line in cell):  # Its words may have colours of their own.
                    stated = self._reader.styles.part(cell, "text")
                    hidden = [
                        x
                        for line in cell.findall("p")
                        for x in self._hider.faded(
                            line, look.ground if look.is_filled else None, stated
                        )
                    ]
                    sheet.extras += [Omitted(record_of(" ".join(hidden)))] if hidden else []
                    look = look._replace(
                        is_faint=look.is_faint and not hidden and cell.find("p/span") is None
                    )
                if text := self._shown(sheet, cell):
                    text = struck(text.replace("~~", "")) if look.is_struck else text
                    for copy in range(self._reader.repeats(cell, "columns", 1)):
                        cells[column + copy] = text, look
                    spans = [
                        max(integer(cell.get(f"number-{n}-spanned")), 1)
                        for n in ("rows", "columns")
                    ]
                    if spans != [1, 1]:
                        sheet.grid.spans[number, column] = spans[0], spans[1]
            column += max(integer(cell.get("number-columns-repeated")), 1)
        return cells

    def _look(self, name: str) -> Look:
        if name not in self._looks:
            node, styles = Element("cell", {"style-name": name}), self._reader.styles
            text, fill = styles.part(node, "text"), styles.part(node, "table-cell")
            ground = color_of(fill.get("background-color"))
            self._looks[name] = look_of(
                "",
                None if "condition" in styles.look(node) else ink_of(text),
                ground or WHITE,
                is_filled=ground is not None,
                is_struck=text.get("text-line-through-style", "none") != "none",
            )
        return self._looks[name]

    def _shown(self, sheet: Sheet, cell: Element) -> str:
        """The text that is stored for the cell, but a date in ISO order as in other sheets."""
        lines = []
        for child in cell:
            if child.tag == "p":
                lines += self._reader.block(child)
            else:
                sheet.extras += _without_tables(self._reader.block(child))
        text = flow.flatten(lines)
        if lines and not text:  # Its format shows nothing.
            return ""
        if date := cell.get("date-value"):
            return date.removesuffix("T00:00:00").replace("T", " ")
        return text if text.strip("#") else cell.get("value", text)


def _lines(table: Element, kind: str) -> Iterator[tuple[int, int, Element, bool]]:
    """Each row or column with its number, its repeats, and whether it is hidden by hand."""

    def within(parent: Element, is_folded: bool) -> Iterator[tuple[Element, bool]]:
        for child in parent:
            if child.tag == f"table-{kind}":
                yield child, child.get("visibility") == "collapse" and not is_folded
            elif kind in child.tag:
                yield from within(child, is_folded or child.get("display") == "false")

    number = 1
    for line, is_hidden in within(table, is_folded=False):
        yield (
            number,
            (count := max(integer(line.get(f"number-{kind}s-repeated")), 1)),
            line,
            is_hidden,
        )
        number += count


def _without_tables(items: list[Item]) -> list[Item]:
    """A chart on a sheet holds a copy of cells that are read already, or hidden."""
    return [item for item in items if not isinstance(item, flow.Table)]
