"""What xlrd needs help with in the records of an .xls file: text boxes, comments and names."""

from collections.abc import Iterator
from struct import unpack_from

from cenote_pipeline.document.flow import Item, Omitted, Text

_NAME, _CONTINUE, _OBJECT, _SHEET, _TEXT_OBJECT, _START = 0x18, 0x3C, 0x5D, 0x85, 0x1B6, 0x809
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


def drawn_texts(stream: bytes) -> list[list[Item]]:
    """The text boxes and comments of each worksheet, in the files of Excel 97 and later."""
    sheets: dict[int, list[Item]] = {}
    items: list[Item] = []
    is_comment, records = False, _records(stream)
    for start, kind, body in records:
        if kind == _SHEET and body[5:6] == b"\0":
            sheets[int.from_bytes(body[:4], "little")] = []
        elif kind == _START:
            items = sheets.get(start, items)  # A chart inside a sheet has a start of its own.
        elif kind == _OBJECT:
            is_comment = int.from_bytes(body[4:6], "little") == _COMMENT
        elif kind == _TEXT_OBJECT:
            text = _continued_text(records, int.from_bytes(body[10:12], "little"))
            items.append(Omitted(f"Comment: {text}") if is_comment else Text(text))
    return list(sheets.values())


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
