"""Tables on a scan. Tesseract knows none, and reads across or down them as it happens."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median

from cenote_pipeline.readers.layout.page import Part, Table
from cenote_pipeline.readers.layout.tables.aligned import find_aligned
from cenote_pipeline.readers.ocr.hocr import Reading


def with_tables(readings: Sequence[Reading]) -> list[Part]:
    """The lines in their order, with a table in place of those that line up as one."""
    tables = find_aligned([piece for reading in readings for piece in reading.pieces])
    table_of = {piece: table for table in filter(_is_terse, tables) for piece in table.pieces}
    parts: dict[Part, None] = {}
    for reading in readings:
        if any(piece in table_of for piece in reading.pieces):
            parts |= dict.fromkeys(table_of.get(piece, piece) for piece in reading.pieces)
        else:
            parts[reading.line] = None
    return list(parts)


def _is_terse(table: Table) -> bool:
    """The columns of a newspaper line up too, but none of them has short entries."""
    lengths = defaultdict(list)
    for cell in (cell for row in table.rows for cell in row):
        lengths[cell.column].append(len(cell.text))
    return any(median(column) < 20 for column in lengths.values())
