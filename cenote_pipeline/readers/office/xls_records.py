"""What xlrd needs help with in the records of an .xls file: drawings, filters, rules and names."""

import re
from collections.abc import Iterator
from struct import iter_unpack, unpack_from

from cenote_pipeline.document.flow import Omitted, Text
from cenote_pipeline.readers.office.sheet_hiding import WHOLE_SHEET, Area, wholly_within
from cenote_pipeline.readers.office.sheets import MAY_BE_STRUCK, Pasted, Sheet

_NAME, _CONTINUE, _OBJECT, _SHEET, _TEXT_OBJECT, _START = 0x18, 0x3C, 0x5D, 0x85, 0x1B6, 0x809
_FILTERED, _PIVOT_TABLE, _FRAME, _BACKGROUND = 0x9B, 0xB0, 0xDE, 0xE9
_RULES, _RULE, _TABLE, _NEW_RULES = 0x1B0, 0x1B1, 0x872, 0x879
_HAS_NUMBER_FORMAT, _HAS_FONT, _STRIKES = 1 << 25, 1 << 26, 0x80
_OF_THE_VIEW = {_FILTERED, _PIVOT_TABLE, _BACKGROUND, _RULES, _RULE, _TABLE, _NEW_RULES}
_DRAWING = 0xEC
# In a drawing: a rectangle or a text box, the count of its properties, those, and its corners.
_BOX = re.compile(
    rb"(?s)(?:\x12\0|\x22\0|\xa2\x0c)\x0a\xf0\x08\0\0\0.{8}(..)\x0b\xf0.{4}(.*?)"
    rb"\0\0\x10\xf0\x12\0\0\0..(.{16})"
)
_ROTATION, _FILL_KIND, _OPACITY, _FILL_FLAGS, _SHAPE_FLAGS = 0x4, 0x180, 0x182, 0x1BF, 0x3BF
_OPAQUE, _IS_FILLED, _IS_HIDDEN = 0x10000, 0x10, 0x2
_UNKNOWN = b"\xff\xff"
_COMMENT = 25
"""The type of an object that is a cell's comment."""


def without_names(stream: bytes) -> bytes:
    """xlrd evaluates each defined name and gives up on some sound formulas. No cell needs them."""
    changed = bytearray(stream)
    for start, kind, _ in _records(stream):
        if kind == _NAME:
            changed[start : start + 2] = _UNKNOWN
    return bytes(changed)


def outlines(stream: bytes, pasted: Pasted) -> list[Sheet]:
    """Each worksheet without its name and cells, in the files of Excel 97 and later."""
    sheets: dict[int, Sheet] = {}
    sheet, frame = Sheet("", is_hidden=False), None
    is_comment, drawn, records = False, b"", _records(stream)
    for start, kind, body in records:
        if kind == _SHEET and body[5:6] == b"\0":
            sheets[int.from_bytes(body[:4], "little")] = Sheet("", is_hidden=False)
        elif kind == _START:
            sheet = sheets.get(start, sheet)  # A chart inside a sheet has a start of its own.
            sheet.hiding.frame = frame
        elif kind == _OBJECT:
            is_comment = int.from_bytes(body[4:6], "little") == _COMMENT
            sheet.hiding.boxes += [] if is_comment else _opaque_box(drawn)
        elif kind == _DRAWING:
            drawn = body
        elif kind == _TEXT_OBJECT:
            text = _continued_text(records, int.from_bytes(body[10:12], "little"))
            sheet.extras.append(Omitted(f"Comment: {text}") if is_comment else Text(text))
        elif kind == _FRAME and pasted == "range":
            top, bottom, left, right = unpack_from("<2xHHBB", body.ljust(8, b"\0"))
            frame = Area(top, left, bottom, right)
        elif kind in _OF_THE_VIEW:
            _add_view(sheet, kind, body.ljust(96, b"\0"))
    return list(sheets.values())


def _opaque_box(drawn: bytes) -> list[Area]:
    """The cells under a shape, whose corners are in 1024ths of a column and 256ths of a row."""
    if not (found := _BOX.search(drawn)):
        return []
    table = found[2][: 6 * (int.from_bytes(found[1], "little") >> 4)]
    stated = dict(iter_unpack("<HI", table[: len(table) // 6 * 6]))
    is_filled = stated.get(_FILL_FLAGS, _IS_FILLED) & _IS_FILLED and not stated.get(_FILL_KIND)
    is_plain = stated.get(_OPACITY, _OPAQUE) == _OPAQUE and not stated.get(_ROTATION)
    if not is_filled or not is_plain or stated.get(_SHAPE_FLAGS, 0) & _IS_HIDDEN:
        return []
    left, x1, top, y1, right, x2, bottom, y2 = unpack_from("<8H", found[3])
    return [wholly_within(top + y1 / 256, left + x1 / 1024, bottom + y2 / 256, right + x2 / 1024)]


def _add_view(sheet: Sheet, kind: int, body: bytes) -> None:
    if kind == _FILTERED:
        sheet.hiding.filtered.append(WHOLE_SHEET)
    elif kind in (_RULES, _NEW_RULES):
        top, bottom, left, right = unpack_from("<4H", body, 4 if kind == _RULES else 16)
        sheet.hiding.ruled.append(Area(top, left, bottom, right))
    elif kind == _RULE:
        (parts,), (look,) = unpack_from("<I", body, 6), unpack_from("<I", body, 80)
        strikes = parts & (_HAS_FONT | _HAS_NUMBER_FORMAT) == _HAS_FONT and look & _STRIKES
        if strikes and MAY_BE_STRUCK not in sheet.extras:
            sheet.extras.append(MAY_BE_STRUCK)
    else:
        sheet.hiding.styled.append(WHOLE_SHEET)


def _continued_text(records: Iterator[tuple[int, int, bytes]], length: int) -> str:
    """Each piece starts with a byte that says whether its characters have one byte or two."""
    encoded = b""
    while len(encoded) < 2 * length and (record := next(records, None)) and record[1] == _CONTINUE:
        is_wide, piece = record[2][:1] == b"\1", record[2][1:]
        encoded += piece if is_wide else piece.decode("latin-1").encode("utf-16-le")
    return encoded[: 2 * length].decode("utf-16-le", "replace")


def _records(stream: bytes) -> Iterator[tuple[int, int, bytes]]:
    start = 0
    while start + 4 <= len(stream):
        kind, size = unpack_from("<HH", stream, start)
        yield start, kind, stream[start + 4 : start + 4 + size]
        start += 4 + size
