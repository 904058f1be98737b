"""Pictures of text on a page that also has text of its own: a pasted notice, table or excerpt."""

from collections.abc import Iterator
from statistics import fmean

import pypdfium2 as pdfium
from PIL import Image
from pypdfium2 import raw

from cenote_pipeline.errors import ReadError
from cenote_pipeline.readers.layout.page import (
    Box,
    LeftOut,
    Line,
    PageLayout,
    Part,
    around,
    seen_in,
    usual_size,
)
from cenote_pipeline.readers.layout.view import Point, View
from cenote_pipeline.readers.ocr.pictures import check_pixels, looks_like_writing
from cenote_pipeline.readers.ocr.recognition import recognize
from cenote_pipeline.readers.pdf.frames import Frame, Views
from cenote_pipeline.readers.pdf.objects import Contents, left_out
from cenote_pipeline.readers.pdf.rendering import rendered, within
from cenote_pipeline.settings import Settings

_LEAST_WIDTH = 0.2  # of the page's
_MARGIN = 0.1  # of the page's height
_LEAST_HEIGHT, _LONGEST_SIDE = 30, 2000  # in points
_MOST_WRITTEN_OVER = 80  # characters of a title or a stamp; with more, the picture is a ground
_LEAST_WORDS = 8
_SURE = 0.85
GLANCE_DPI, READING_DPI = 100, 300


def read_pasted(source: pdfium.PdfPage, page: PageLayout, settings: Settings) -> None:
    """Put the text of each such picture where the picture stands. The page's own text is sure."""
    boxes = list(_pictures(source, page, settings))
    with left_out(Contents(source).texts if boxes else []):
        for box in boxes:
            if looks_like_writing(rendered(source, box, GLANCE_DPI)):
                _read_picture(source, box, page, settings)


def upright_view(source: pdfium.PdfPage, page: PageLayout) -> View:
    """That of the boxes which `rendered` takes."""
    return Views(page.number, source.get_bbox(), source.get_rotation()).at(0)


def unread(what: str, box: Box, view: View, cause: str = "") -> LeftOut:
    return LeftOut(f"[{what}] {cause}".strip(), "unreadable", (view.box(*around([box])),))


def read_beside_text(
    picture: Image.Image, box: Box, view: View, page: PageLayout, settings: Settings, what: str
) -> PageLayout | None:
    """OCR of a part of the page, moved to its place. Without Tesseract, the page records that."""
    page.ocr_confidence = page.ocr_confidence or 1.0

    def shown(x: float, y: float) -> Point:
        return view.point(box.left + x * box.width, box.top + y * (box.bottom - box.top))

    try:
        dpi = 72 * picture.width / box.width
        scan = recognize(picture, dpi, View.of(page.number, shown), settings)
    except ReadError as error:
        if error.code != "ocr_unavailable":
            raise
        page.removed.append(unread(f"{what} that was not read", box, view, error.cause))
        return None
    if own := next((part.view for part in scan.parts), None):
        seen_in(own._replace(origin=own.point(-box.left, -box.top)), scan.parts)
    columns = {line.column for line in scan.lines if line.column}
    for moved in {*scan.parts, *scan.pieces, *columns}:
        moved.left, moved.right = moved.left + box.left, moved.right + box.left
        moved.top, moved.bottom = moved.top + box.top, moved.bottom + box.top
    return scan


def _read_picture(source: pdfium.PdfPage, box: Box, page: PageLayout, settings: Settings) -> None:
    picture, view = rendered(source, box, READING_DPI), upright_view(source, page)
    if scan := read_beside_text(picture, box, view, page, settings, "a picture"):
        words = sum(len(part.text.split()) for part in scan.parts)
        if words >= _LEAST_WORDS and (confidence := scan.ocr_confidence or 0) >= _SURE:
            page.ocr_confidence = round(fmean([page.ocr_confidence or 1, confidence]), 3)
            _insert(page, scan.parts, box)


def may_hold_text(picture: Box, page: PageLayout) -> bool:
    """By its size and place. A letterhead is in the margin, and would be read on every page."""
    is_wide = _LEAST_WIDTH * page.width < picture.width < _LONGEST_SIDE
    is_tall = _LEAST_HEIGHT < picture.bottom - picture.top < _LONGEST_SIDE
    return is_wide and is_tall and _MARGIN * page.height < picture.y < (1 - _MARGIN) * page.height


def _pictures(source: pdfium.PdfPage, page: PageLayout, settings: Settings) -> Iterator[Box]:
    """The places of the wide pictures with little or no text over them, on an upright page."""
    frame = Frame(source.get_bbox(), 0)
    if source.get_rotation() or frame.width != page.width:
        return
    seen: list[Box] = []
    for image in source.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE], max_depth=1):
        box = within(frame.box(image.get_bounds()), frame)
        if not may_hold_text(box, page) or any(map(box.holds, seen)):
            continue
        if sum(len(piece.text) for piece in page.pieces if box.holds(piece)) <= _MOST_WRITTEN_OVER:
            width, height = image.get_px_size()
            check_pixels(width, height, settings)
            seen.append(box)
            yield box


def _insert(page: PageLayout, parts: list[Part], box: Box) -> None:
    own = page.pieces
    size = usual_size(own)
    # A scan may have hidden text, and what the page has is not read twice.
    parts = [part for part in parts if not any(map(part.holds, own))]
    for line in parts:
        if isinstance(line, Line):  # How large it was pasted says nothing about its rank.
            line.size, line.plain = size, True
    top = min((part.top for part in parts), default=box.top)
    above = [
        index + 1
        for index, part in enumerate(page.parts)
        if part.top < top and part.left < box.right and part.right > box.left
    ]
    place = max(above, default=0)
    page.parts[place:place] = parts
