"""The sheets of an OpenDocument spreadsheet."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from cenote_pipeline.document import flow
from cenote_pipeline.document.flow import Item, Omitted
from cenote_pipeline.document.links import Run
from cenote_pipeline.readers.hidden import record_of
from cenote_pipeline.readers.office.colors import WHITE, color_of
from cenote_pipeline.readers.office.markup import integer
from cenote_pipeline.readers.office.odf_hiding import Hider, ink_of, points
from cenote_pipeline.readers.office.odf_text import TextReader
from cenote_pipeline.readers.office.sheet_hiding import (
    LAST_COLUMN,
    LAST_ROW,
    USUAL_WIDTH,
    Area,
    Place,
    wholly_within,
)
from cenote_pipeline.readers.office.sheets import MAY_BE_STRUCK, Look, Sheet, address_of, look_of
from cenote_pipeline.readers.office.symbols import struck
from cenote_pipeline.readers.office.xlsx_views import areas

_POINTS_PER_CHARACTER, _USUAL_HEIGHT = 5.25, 15  # points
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
        for first, count, line, depth in _lines(table, "column"):
            starts.append(first)
            styles.append(line.get("default-cell-style-name", ""))
            numbers = range(first, min(first + count, LAST_COLUMN + 1))
            width = points(reader.styles.look(line).get("column-width")) / _POINTS_PER_CHARACTER
            sheet.hiding.widths |= dict.fromkeys(numbers if width else (), width)
            sheet.hiding.columns.add(numbers, is_closed=_is_closed(line), depth=depth)
        for number, count, row, depth in _lines(table, "row"):
            cells = self._cells(sheet, row, number, starts, styles)
            for copy in range(reader.repeats(row, "rows", len(cells))) if cells else ():
                sheet.grid.rows[number + copy] = {
                    column: text for column, (text, *_) in cells.items()
                }
                for column, (_, look, runs) in cells.items():
                    if runs:
                        sheet.links[number + copy, column] = runs
                    if look.is_faint:
                        sheet.hide((number + copy, column), look)
            numbers = range(number, min(number + count, LAST_ROW + 1))
            sheet.hiding.rows.add(numbers, is_closed=_is_closed(row), depth=depth)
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
    ) -> dict[int, tuple[str, Look, Sequence[Run]]]:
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
                text, runs = self._shown(sheet, cell)
                if text:
                    text = struck(text.replace("~~", "")) if look.is_struck else text
                    for copy in range(self._reader.repeats(cell, "columns", 1)):
                        cells[column + copy] = text, look, runs
                    spans = [
                        max(integer(cell.get(f"number-{n}-spanned")), 1)
                        for n in ("rows", "columns")
                    ]
                    if spans != [1, 1]:
                        sheet.grid.spans[number, column] = spans[0], spans[1]
            for shape in cell:
                if "end-cell-address" in shape.attrib:
                    sheet.hiding.boxes += self._box(sheet, shape, row, (number, column))
            column += max(integer(cell.get("number-columns-repeated")), 1)
        return cells

    def _box(self, sheet: Sheet, shape: Element, row: Element, place: Place) -> list[Area]:
        """The cells under an opaque shape. Its last row is taken to be as tall as its first."""
        ends = areas(_SHEET_NAME.sub("", shape.get("end-cell-address", "")))
        if not ends or not (layer := self._hider.layer(shape)) or not layer.is_solid():
            return []
        height = max(points(self._reader.styles.look(row).get("row-height"), _USUAL_HEIGHT), 1)

        def corner(number: int, column: int, x: str, y: str) -> tuple[float, float]:
            width = sheet.hiding.widths.get(column, USUAL_WIDTH) * _POINTS_PER_CHARACTER
            down, across = points(shape.get(y)) / height, points(shape.get(x)) / width
            return number + min(down, 1), column + min(across, 1)

        end = corner(ends[0].top, ends[0].left, "end-x", "end-y")
        return [wholly_within(*corner(*place, "x", "y"), *end)]

    def _look(self, name: str) -> Look:
        if name not in self._looks:
            node, styles = Element("cell", {"style-name": name}), self._reader.styles
            text, fill = styles.part(node, "text"), styles.part(node, "table-cell")
            ground = color_of(fill.get("background-color"))
            self._looks[name] = look_of(
                "",
                None if styles.may_recolor(node) else ink_of(text),
                ground or WHITE,
                is_filled=ground is not None,
                is_struck=text.get("text-line-through-style", "none") != "none",
            )
        return self._looks[name]

    def _shown(self, sheet: Sheet, cell: Element) -> tuple[str, Sequence[Run]]:
        """The text that is stored for the cell, but a date in ISO order as in other sheets."""
        lines = []
        for child in cell:
            if child.tag == "p":
                lines += self._reader.block(child)
            else:
                sheet.extras += _without_tables(self._reader.block(child))
        text, runs = flow.flatten(lines), flow.runs_of(lines)
        if url := address_of(cell.get("formula", "")):
            runs = [(text, url)]
        if lines and not text:  # Its format shows nothing.
            return "", ()
        if date := cell.get("date-value"):
            return date.removesuffix("T00:00:00").replace("T", " "), ()
        return text if text.strip("#") else cell.get("value", text), runs


def _lines(table: Element, kind: str) -> Iterator[tuple[int, int, Element, int]]:
    """Each row or column with its number, its repeats, and how many groups it is in."""

    def within(parent: Element, depth: int) -> Iterator[tuple[Element, int]]:
        for child in parent:
            if child.tag == f"table-{kind}":
                yield child, depth
            elif kind in child.tag:
                yield from within(child, depth + child.tag.endswith("group"))

    number = 1
    for line, depth in within(table, 0):
        count = max(integer(line.get(f"number-{kind}s-repeated")), 1)
        yield number, count, line, depth
        number += count


def _is_closed(line: Element) -> bool:
    """A row that a filter hides has another value."""
    return line.get("visibility") == "collapse"


def _without_tables(items: list[Item]) -> list[Item]:
    """A chart on a sheet holds a copy of cells that are read already, or hidden."""
    return [item for item in items if not isinstance(item, flow.Table)]
