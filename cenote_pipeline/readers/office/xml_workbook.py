"""Excel's 2003 XML format, which business systems export, often under the name .xls."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from html import escape, unescape
from io import BytesIO
from xml.etree.ElementTree import Element

from cenote_pipeline.document.builder import DocumentBuilder
from cenote_pipeline.document.flow import Omitted
from cenote_pipeline.document.model import Document
from cenote_pipeline.readers.limits import check_pages
from cenote_pipeline.readers.office import markup
from cenote_pipeline.readers.office.markup import attribute, integer, is_true
from cenote_pipeline.readers.office.number_formats import formatter
from cenote_pipeline.readers.office.package import properties
from cenote_pipeline.readers.office.sheets import Sheet, write_sheets
from cenote_pipeline.readers.office.symbols import struck
from cenote_pipeline.readers.text.dates import parse_date
from cenote_pipeline.settings import Settings

_DECLARATION = re.compile(r"\A\s*(?:<\?xml\s[^>]*>)?")
_AMPERSAND = re.compile(r"(?s)<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!#|(?:amp|lt|gt|quot|apos);)(?:\w+;)?")
_NAMED_FORMATS = {
    **dict.fromkeys(("Standard", "Currency"), "#,##0.00"),
    **dict.fromkeys(("Short Date", "Medium Date", "Long Date"), "yyyy-mm-dd"),
    **dict.fromkeys(("Short Time", "Medium Time"), "h:mm"),
    **dict.fromkeys(("General Number", "Yes/No", "True/False", "On/Off"), "General"),
    "Long Time": "h:mm:ss",
    "General Date": "yyyy-mm-dd h:mm",
    "Euro Currency": '"€"#,##0.00',
    "Fixed": "0.00",
    "Percent": "0.00%",
    "Scientific": "0.00E+00",
}
_NO_STYLE = Element("Style")


def read(text: str, settings: Settings) -> Document:
    # The text is decoded already, whatever encoding it declares.
    stream = BytesIO(_AMPERSAND.sub(_as_xml, _DECLARATION.sub("", text)).encode(errors="replace"))
    root, builder = next(markup.parse(stream, settings.max_depth)), DocumentBuilder()
    styles = {style.get("ID"): style for style in root.iterfind("Styles/Style")}
    sheets = root.findall("Worksheet")
    check_pages(len(sheets), "sheets", settings)
    write_sheets(builder, (_sheet(sheet, styles) for sheet in sheets))
    title, author, created, saved = (
        root.findtext(f"DocumentProperties/{name}")
        for name in ("Title", "Author", "Created", "LastSaved")
    )
    stated = properties(title, author, parse_date(created), parse_date(saved))
    return builder.build("spreadsheetml", **stated)


def _as_xml(found: re.Match[str]) -> str:
    """Programs that fill in a template write HTML's entities, or a bare `&`."""
    return escape(unescape(found[0])) if found[0].startswith("&") else found[0]


def _sheet(element: Element, styles: dict[str | None, Element]) -> Sheet:
    is_hidden = "Hidden" in element.findtext("WorksheetOptions/Visible", "")
    sheet = Sheet(element.get("Name", ""), is_hidden)
    for number, row in _numbered(element.findall("Table/Row"), "Span"):
        cells, is_bold = {}, True
        for column, cell in _numbered(row.findall("Cell"), "MergeAcross"):
            style = styles.get(cell.get("StyleID", row.get("StyleID")), _NO_STYLE)
            if text := _shown(cell, style).strip():
                is_struck = is_true(attribute(style, "Font", "StrikeThrough"))
                cells[column] = struck(text) if is_struck else text
                is_bold = is_bold and is_true(attribute(style, "Font", "Bold"))
            down, across = (
                max(integer(cell.get(name)), 0) for name in ("MergeDown", "MergeAcross")
            )
            if down or across:
                sheet.grid.spans[number, column] = down + 1, across + 1
            for comment in cell.iterfind("Comment"):
                sheet.extras.append(Omitted(f"Comment: {''.join(comment.itertext()).strip()}"))
        if cells:
            sheet.grid.rows[number] = cells
            sheet.grid.bold_rows |= {number} if is_bold else set()
    return sheet


def _numbered(elements: list[Element], extent: str) -> Iterator[tuple[int, Element]]:
    """Rows or cells with their places. One that does not follow the last states its `Index`."""
    following = 1
    for element in elements:
        place = max(integer(element.get("Index")), following)
        following = place + 1 + max(integer(element.get(extent)), 0)
        yield place, element


def _shown(cell: Element, style: Element) -> str:
    if (data := cell.find("Data")) is None:
        return cell.get("Formula", "")
    text, code = "".join(data.itertext()), attribute(style, "NumberFormat", "Format") or ""
    code = _NAMED_FORMATS.get(code, code)
    with suppress(ValueError):
        match data.get("Type"):
            case "Number":
                return formatter(code)(float(text))
            case "Boolean":
                return "TRUE" if is_true(text) else "FALSE"
            case "DateTime":
                moment = datetime.fromisoformat(text.strip()).replace(tzinfo=None)
                # Excel counts a 29 February 1900, and writes a bare time as one on day 0.
                first_day = datetime(1899, 12, 31 if moment < datetime(1900, 3, 1) else 30)
                days = (moment - first_day) / timedelta(days=1)
                usual = "yyyy-mm-dd h:mm:ss" if days % 1 else "yyyy-mm-dd"
                return formatter(usual if code in ("", "General") else code)(days)
    return text
