"""The text that a PDF carries, laid out page by page."""

from collections.abc import Iterable
from contextlib import closing
from copy import deepcopy

import pypdfium2 as pdfium

from cenote_pipeline.readers.layout.arrangement import arrange
from cenote_pipeline.readers.layout.page import Line, PageLayout, Part, usual_size
from cenote_pipeline.readers.layout.scripts import RIGHT_TO_LEFT
from cenote_pipeline.readers.pdf.drawings import has_pictures, rules_and_shade_edges
from cenote_pipeline.readers.pdf.forms import filled_in
from cenote_pipeline.readers.pdf.frames import Frame
from cenote_pipeline.readers.pdf.pieces import in_pieces
from cenote_pipeline.readers.pdf.right_to_left import read_right_to_left, with_rows_replaced
from cenote_pipeline.readers.pdf.words import read_words


def read_text_layer(data: bytes, pdf: pdfium.PdfDocument) -> list[PageLayout]:
    """Every page, also those without text."""
    pages, heights, mixed = [], {}, {}
    for number in range(1, len(pdf) + 1):
        with closing(pdf[number - 1]) as source:
            by_angle = in_pieces(read_words(source))
            if RIGHT_TO_LEFT.search(_text(by_angle.get(0, []))):
                heights[number] = Frame(source.get_bbox(), 0).height
                mixed[number] = deepcopy(by_angle)  # Laying out changes the pieces.
            pages.append(_lay_out(source, number, by_angle))
    for number, pieces in read_right_to_left(data, heights).items():
        own = mixed[number][0]
        if _letters(pieces) >= 0.5 * _letters(own):
            with closing(pdf[number - 1]) as source:
                by_angle = mixed[number] | {0: with_rows_replaced(own, pieces)}
                pages[number - 1] = _lay_out(source, number, by_angle)
    return pages


def _text(pieces: Iterable[Line]) -> str:
    return "".join(piece.text for piece in pieces)


def _letters(pieces: Iterable[Line]) -> int:
    return sum(map(str.isalpha, _text(pieces)))


def _lay_out(source: pdfium.PdfPage, number: int, by_angle: dict[int, list[Line]]) -> PageLayout:
    """The page, turned so that most of its text is upright."""
    angle, *others = sorted(by_angle, key=lambda a: -len(_text(by_angle[a]))) or [
        source.get_rotation()
    ]
    frame = Frame(source.get_bbox(), angle)
    page = PageLayout(number, frame.width, frame.height)
    page.has_pictures = has_pictures(source)
    pieces, page.asides = _without_stamps(by_angle.get(angle, []))
    pieces = [*pieces, *filled_in(source, frame, usual_size(pieces))]
    if pieces:
        page.parts = arrange(pieces, *rules_and_shade_edges(source, frame), frame.height)
    for other in others:
        page.asides += arrange(by_angle[other], [], [], frame.height)
    return page


def _without_stamps(pieces: list[Line]) -> tuple[list[Line], list[Part]]:
    """The text, and the large words printed across it, which would else land inside a sentence."""
    least = 2.5 * usual_size(pieces)
    stamps: list[Part] = [
        large
        for large in pieces
        if large.size > least and len(large.text) > 2 and _covers_text(large, pieces)
    ]
    return [piece for piece in pieces if piece not in stamps], stamps


def _covers_text(large: Line, pieces: list[Line]) -> bool:
    return any(
        piece.size < large.size / 2
        and abs(piece.y - large.y) < 0.3 * large.size
        and min(piece.right, large.right) - max(piece.left, large.left) > large.size
        for piece in pieces
    )
