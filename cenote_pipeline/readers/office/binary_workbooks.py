"""Excel's two binary formats: .xls through xlrd, which keeps number formats, and .xlsb."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from io import BytesIO, StringIO
from itertools import chain, repeat
from typing import Any

import xlrd
from olefile import OleFileIO
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from cenote_pipeline.errors import ReadError
from cenote_pipeline.readers.damage import parser_errors
from cenote_pipeline.readers.grids.cells import Grid
from cenote_pipeline.readers.limits import check_pages
from cenote_pipeline.readers.office import package
from cenote_pipeline.readers.office.number_formats import BUILT_IN, Formatter, formatter, general
from cenote_pipeline.readers.office.sheets import Sheet
from cenote_pipeline.readers.office.xls_records import drawn_texts, without_names
from cenote_pipeline.readers.sniffing import OLE_SIGNATURE
from cenote_pipeline.settings import Settings


def xls_sheets(data: bytes, settings: Settings) -> Iterator[Sheet]:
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
    from_1904 = bool(book.datemode)
    formats = [formatter(codes.get(xf.format_key, ""), from_1904=from_1904) for xf in book.xf_list]
    for sheet, extras in zip(book.sheets(), chain(drawn_texts(stream), repeat([])), strict=False):
        is_hidden = bool(sheet.visibility)
        yield Sheet(
            sheet.name, is_hidden, Grid() if is_hidden else _xls_grid(sheet, formats), extras
        )


def xls_properties(data: bytes) -> dict[str, Any]:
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


def xlsb_sheets(data: bytes, settings: Settings) -> Iterator[Sheet]:
    with parser_errors("workbook"):
        book = CalamineWorkbook.from_filelike(BytesIO(data))
    check_pages(len(book.sheet_names), "sheets", settings)
    for entry in book.sheets_metadata:
        sheet = Sheet(entry.name, entry.visible != SheetVisibleEnum.Visible)
        if not sheet.is_hidden and entry.typ == SheetTypeEnum.WorkSheet:
            with parser_errors("workbook"):
                rows = book.get_sheet_by_name(entry.name).to_python()
            for number, row in enumerate(rows):
                sheet.grid.add_row(number, map(_unformatted, row))
        yield sheet


def _records(data: bytes) -> bytes:
    """The workbook inside its container. xlrd's own way in never ends on some damaged files."""
    if not data.startswith(OLE_SIGNATURE):  # Excel 2 to 4 had no container.
        return data
    container = OleFileIO(BytesIO(data))
    return bytes(
        container.openstream("Workbook" if container.exists("Workbook") else "Book").read()
    )


def _xls_grid(sheet: Any, formats: list[Formatter]) -> Grid:
    grid = Grid()
    for number, row in enumerate(sheet.get_rows()):
        grid.add_row(number, (_xls_cell(cell, formats) for cell in row))
    for top, bottom, left, right in sheet.merged_cells:
        if bottom > top and right > left:
            grid.spans[top, left] = bottom - top, right - left
    return grid


def _xls_cell(cell: Any, formats: list[Formatter]) -> str:
    if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        return formats[int(cell.xf_index)](cell.value)
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(cell.value, ""))
    return _unformatted(bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value)


def _unformatted(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, timedelta):
        return formatter("[h]:mm:ss")(value / timedelta(days=1))
    return general(value) if isinstance(value, float) else str(value)
