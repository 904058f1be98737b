"""Excel's old binary format, through xlrd."""

from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO, StringIO
from itertools import chain, pairwise
from typing import Any

import xlrd
from olefile import OleFileIO

from cenote_pipeline.errors import ReadError
from cenote_pipeline.readers.damage import parser_errors
from cenote_pipeline.readers.limits import check_pages
from cenote_pipeline.readers.office import package
from cenote_pipeline.readers.office.colors import BLACK, WHITE, Color, is_lost
from cenote_pipeline.readers.office.number_formats import BUILT_IN
from cenote_pipeline.readers.office.sheet_hiding import Area
from cenote_pipeline.readers.office.sheets import Look, Pasted, Sheet, look_of
from cenote_pipeline.readers.office.symbols import joined, raised, struck
from cenote_pipeline.readers.office.xls_records import outlines, without_names
from cenote_pipeline.readers.sniffing import OLE_SIGNATURE
from cenote_pipeline.settings import Settings

_SOLID = _SUPERSCRIPT = 1


def sheets(data: bytes, settings: Settings, pasted: Pasted) -> Iterator[Sheet]:
    with parser_errors("workbook"):
        stream = _records(data)
        book = xlrd.open_workbook(
            file_contents=without_names(stream),
            formatting_info=True,
            ragged_rows=True,
            logfile=StringIO(),
        )
    check_pages(book.nsheets, "sheets", settings)
    # xlrd adds American codes for the built-in formats that the file does not spell out.
    codes = BUILT_IN | {
        key: form.format_str
        for key, form in book.format_map.items()
        if form.format_str not in (None, xlrd.formatting.std_format_strings.get(key))
    }
    looks = [_look(book, style, codes.get(style.format_key, "")) for style in book.xf_list]
    active = next((sheet for sheet in book.sheets() if sheet.sheet_visible), None)
    blank = (Sheet("", is_hidden=False) for _ in book.sheets())
    for source, sheet in zip(book.sheets(), chain(outlines(stream, pasted), blank), strict=False):
        is_shown = not pasted or (source is active if active else source.number == 0)
        sheet.name, sheet.is_hidden = source.name, bool(source.visibility) or not is_shown
        if not sheet.is_hidden:
            _fill(sheet, source, looks)
        yield sheet


def properties(data: bytes) -> dict[str, Any]:
    with suppress(ReadError), parser_errors("workbook"):
        found = OleFileIO(BytesIO(data)).get_metadata()
        page = (found.codepage or 1252) & 0xFFFF  # Stored as a signed number.
        encoding = xlrd.biffh.encoding_from_codepage.get(page, f"cp{page}")
        title, author = (
            text.decode(encoding, "replace") if isinstance(text, bytes) else text
            # olefile takes the zero bytes out of UTF-16, which leaves other letters.
            for text in ((None, None) if page == 1200 else (found.title, found.author))
        )
        return package.properties(title, author, found.create_time, found.last_saved_time)
    return {}


def _records(data: bytes) -> bytes:
    """The workbook inside its container. xlrd's own way in never ends on some damaged files."""
    if not data.startswith(OLE_SIGNATURE):  # Excel 2 to 4 had no container.
        return data
    container = OleFileIO(BytesIO(data))
    return bytes(
        container.openstream("Workbook" if container.exists("Workbook") else "Book").read()
    )


def _look(book: Any, style: Any, code: str) -> Look:
    font, fill = _font(book, style.font_index), style.background
    ground = book.colour_map.get(fill.pattern_colour_index) if fill.fill_pattern == _SOLID else None
    return look_of(
        code,
        _ink(book, font),
        ground if fill.fill_pattern else WHITE,
        is_filled=bool(fill.fill_pattern),
        is_struck=bool(font.struck_out),
        from_1904=bool(book.datemode),
    )


def _font(book: Any, index: int) -> Any:
    return book.font_list[index] if index < len(book.font_list) else xlrd.formatting.Font()


def _ink(book: Any, font: Any) -> Color:
    return book.colour_map.get(font.colour_index) or BLACK


def _fill(sheet: Sheet, source: Any, looks: list[Look]) -> None:
    for number, row in enumerate(source.get_rows()):
        texts = [_shown(sheet, source, (number, n), cell, looks) for n, cell in enumerate(row)]
        sheet.grid.add_row(number, texts)
    for link in source.hyperlink_list:
        url = link.url_or_path or ""
        url = url.decode("cp1252", "replace") if isinstance(url, bytes) else url
        area = Area(link.frowx, link.fcolx, link.lrowx, link.lcolx)
        sheet.link(area, f"{url}#{link.textmark}" if link.textmark else url)
    for top, bottom, left, right in source.merged_cells:
        if bottom > top and right > left:
            sheet.grid.spans[top, left] = bottom - top, right - left
    for number, row in source.rowinfo_map.items():
        sheet.hiding.rows.add([number], is_closed=bool(row.hidden), depth=row.outline_level)
    for number, column in source.colinfo_map.items():
        sheet.hiding.widths[number] = column.width / 256
        is_closed = bool(column.hidden) or not column.width
        sheet.hiding.columns.add([number], is_closed=is_closed, depth=column.outline_level)


def _shown(sheet: Sheet, source: Any, place: tuple[int, int], cell: Any, looks: list[Look]) -> str:
    if cell.value == "":
        return ""
    look = looks[cell.xf_index] if 0 <= cell.xf_index < len(looks) else Look()
    if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        text = look.shown(cell.value)
    elif cell.ctype == xlrd.XL_CELL_ERROR:
        text = str(xlrd.error_text_from_code.get(cell.value, ""))
    else:
        text = str(bool(cell.value)).upper() if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
    runs = source.rich_text_runlist_map.get(place, ())
    first = text[: runs[0][0]] if runs else text
    whole = [struck(first) if look.is_struck else first]
    seen = [] if look.is_faint else whole.copy()
    for (start, index), (end, _) in pairwise([*runs, (len(text), 0)]) if runs else ():
        font = _font(source.book, index)
        part = raised(text[start:end]) if font.escapement == _SUPERSCRIPT else text[start:end]
        whole.append(struck(part) if font.struck_out else part)
        seen += [] if is_lost(_ink(source.book, font), look.ground) else whole[-1:]
    if seen != whole or look.is_blank:
        sheet.hide(place, look, joined(seen).strip())
    return joined(whole) if runs else whole[0]
