"""OpenDocument texts, presentations and spreadsheets."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from cenote_pipeline.document import flow
from cenote_pipeline.document.builder import DocumentBuilder
from cenote_pipeline.document.flow import Item, Omitted, Text
from cenote_pipeline.document.model import Document
from cenote_pipeline.errors import ReadError
from cenote_pipeline.readers.damage import encrypted
from cenote_pipeline.readers.limits import check_pages
from cenote_pipeline.readers.office.markup import integer, within
from cenote_pipeline.readers.office.odf_styles import Styles
from cenote_pipeline.readers.office.odf_text import TextReader
from cenote_pipeline.readers.office.package import (
    Package,
)
from cenote_pipeline.readers.office.sheets import Sheet, write_sheets
from cenote_pipeline.readers.office.slides import Shape, Slide, reading_order, write_slides
from cenote_pipeline.settings import Settings

_MARGINS = ("header", "footer", "date-time", "page-number")
_LENGTH = re.compile(r"(-?\d*\.?\d+)(cm|mm|in|pt)")
_POINTS = {"cm": 72 / 2.54, "mm": 72 / 25.4, "in": 72, "pt": 1}


def read(data: bytes, settings: Settings) -> Document:
    """An .odt, .odp or .ods file, read like its counterpart from Microsoft Office."""
    package, builder = Package(data, settings), DocumentBuilder()
    if package.optional_xml("META-INF/manifest.xml").find(".//encryption-data") is not None:
        raise encrypted()
    content, shared = package.xml("content.xml"), package.optional_xml("styles.xml")
    reader = TextReader(package, Styles(shared, content))
    if (text := content.find("body/text")) is not None:
        flow.write(builder, [*_margins(reader, shared), *flow.outlined(reader.items(text))])
        return builder.build("odt", **package.properties())
    if content.find("body/presentation") is not None:
        pages = content.findall("body/presentation/page")
        check_pages(len(pages), "slides", settings)
        write_slides(builder, (_slide(reader, page) for page in pages))
        return builder.build("odp", **package.properties())
    if content.find("body/spreadsheet") is not None:
        tables = content.findall("body/spreadsheet/table")
        check_pages(len(tables), "sheets", settings)
        write_sheets(builder, (_sheet(reader, table) for table in tables))
        return builder.build("ods", **package.properties())
    raise ReadError("unsupported", "OpenDocument drawings and databases are not read.")


def _margins(reader: TextReader, shared: Element) -> Iterator[Item]:
    margins = shared.iterfind("master-styles/master-page/*")
    return map(Omitted, dict.fromkeys(flow.flatten(reader.items(each)) for each in margins))


def _slide(reader: TextReader, page: Element) -> Slide:
    notes = [
        item
        for frame in page.iterfind("notes/*")
        if frame.get("class") not in _MARGINS
        for item in reader.block(frame)
    ]
    is_hidden = reader.styles.look(page).get("visibility") == "hidden"
    return Slide(list(_shapes(reader, page)), notes, is_hidden)


def _shapes(reader: TextReader, parent: Element) -> Iterator[Shape]:
    for node in parent:
        if node.tag == "notes":
            continue
        if node.tag == "g":
            members = reading_order(list(_shapes(reader, node)))
            items = [item for member in members for item in member.items]
            corners = [member.bounds for member in members if member.bounds]
            left, top, right, bottom = zip(*corners or [(0, 0, 0, 0)], strict=True)
            shape = Shape(items, (min(left), min(top), max(right), max(bottom)))
        else:
            items = [i for i in reader.block(node) if not isinstance(i, Text) or i.text.strip()]
            if node.get("class") in _MARGINS:
                items = [Omitted(flow.flatten(items))]
            is_title, is_picture = node.get("class") == "title", node.find("image") is not None
            shape = Shape(items, _bounds(node), is_title, is_picture)
        if items:
            yield shape


def _bounds(node: Element) -> tuple[float, float, float, float] | None:
    lengths = [_LENGTH.fullmatch(node.get(name, "")) for name in ("x", "y", "width", "height")]
    points = [float(length[1]) * _POINTS[length[2]] for length in lengths if length]
    if len(points) < len(lengths):
        return None
    left, top, width, height = points
    return left, top, left + width, top + height


def _sheet(reader: TextReader, table: Element) -> Sheet:
    sheet = Sheet(table.get("name", ""), reader.styles.look(table).get("display") == "false")
    if sheet.is_hidden:
        return sheet
    number = 0
    for row in within(table, "table-row", unless=("shapes",)):
        if cells := _cells(reader, sheet, row, number):
            for copy in range(reader.repeats(row, "rows", len(cells))):
                sheet.grid.rows[number + copy] = cells
        number += max(integer(row.get("number-rows-repeated")), 1)
    for shapes in table.iterfind("shapes"):
        sheet.extras += _without_tables(reader.items(shapes))
    return sheet


def _cells(reader: TextReader, sheet: Sheet, row: Element, number: int) -> dict[int, str]:
    cells, column = {}, 0
    for cell in row:
        if cell.tag == "table-cell" and (text := _shown(reader, sheet, cell)):
            for copy in range(reader.repeats(cell, "columns", 1)):
                cells[column + copy] = text
            spans = [max(integer(cell.get(f"number-{n}-spanned")), 1) for n in ("rows", "columns")]
            if spans != [1, 1]:
                sheet.grid.spans[number, column] = spans[0], spans[1]
        column += max(integer(cell.get("number-columns-repeated")), 1)
    return cells


def _shown(reader: TextReader, sheet: Sheet, cell: Element) -> str:
    """The text that the file stores for the cell, but a date in ISO order as in other sheets."""
    lines = []
    for child in cell:
        if child.tag == "p":
            lines += reader.block(child)
        else:
            sheet.extras += _without_tables(reader.block(child))
    if date := cell.get("date-value"):
        return date.removesuffix("T00:00:00").replace("T", " ")
    return flow.flatten(lines) or cell.get("value", "")


def _without_tables(items: list[Item]) -> list[Item]:
    """A chart on a sheet holds a copy of cells that are read already, or hidden."""
    return [item for item in items if not isinstance(item, flow.Table)]
