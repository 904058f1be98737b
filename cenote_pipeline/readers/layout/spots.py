"""Which part of the written text each line and each table row of the pages has become."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from cenote_pipeline.document.builder import RowSpans
from cenote_pipeline.document.cleaning import clean_text
from cenote_pipeline.document.model import Spot
from cenote_pipeline.readers.layout.page import Line, Table, around, by_view
from cenote_pipeline.readers.layout.scripts import is_right_to_left

_OPENING = 12
"""Characters by which a line is recognized. Its end may have lost a hyphen."""


def line_spots(lines: Sequence[Line], start: int, text: str) -> Iterator[Spot]:
    """`text` is what the lines became after joining and cleaning, and it begins at `start`."""
    first = 0
    for index, line in enumerate(lines, 1):
        following = len(text)
        if index < len(lines):
            following = _next_start(text, first, line.text, lines[index].text)
        if (view := line.view) and (length := len(text[first:following].rstrip())):
            sides = view.sides(line.left, line.top, line.right, line.bottom)
            side = view.first_side(is_right_to_left(line.text))
            yield Spot(start + first, start + first + length, view.page, *sides, side)
        first = following


def _next_start(text: str, first: int, line: str, following: str) -> int:
    """The place nearest to the line's end where the next line's first letters stand."""
    expected = first + len(line) + 1
    if text.startswith(following[:_OPENING], expected):
        return expected
    opening = clean_text(following).strip()[:-1][:_OPENING] or following
    places = (
        text.rfind(opening, first + 1, expected + len(opening)),
        text.find(opening, expected, expected + len(line) + 8 * _OPENING),
    )
    found = [place for place in places if place >= 0]
    return min(found, key=lambda place: abs(place - expected), default=min(expected, len(text)))


def row_spots(table: Table, spans: RowSpans) -> Iterator[Spot]:
    """A row has one on each page that it touches."""
    for number, span in spans.items():
        yield from _spots(span, _pieces(table, [number]))


def header_spots(table: Table, spans: RowSpans) -> Iterator[Spot]:
    """Each header, with the span of the rows under it. A copy from the page before has none."""
    header: list[Line] = []
    numbers = (number for number, row in enumerate(table.rows) if row)
    for is_written, run in groupby(numbers, spans.__contains__):
        rows = list(run)
        if is_written:
            yield from _spots((spans[rows[0]][0], spans[rows[-1]][1]), header)
        else:
            header = [piece for piece in _pieces(table, rows) if piece.view == table.view]


def _pieces(table: Table, rows: list[int]) -> list[Line]:
    return [piece for number in rows for cell in table.rows[number] for piece in cell.pieces]


def _spots(span: tuple[int, int], pieces: list[Line]) -> Iterator[Spot]:
    for view, own in by_view(pieces):
        yield Spot(*span, view.page, *view.sides(*around(own)))
