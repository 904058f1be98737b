"""Pictures of text on a page that also has text of its own: a pasted notice, table or excerpt."""

from collections.abc import Iterator
from contextlib import closing
from statistics import fmean

import pypdfium2 as pdfium
from PIL import Image
from pypdfium2 import raw

from cenote_pipeline.errors import ReadError
from cenote_pipeline.readers.layout.page import Box, Line, PageLayout, Part, usual_size
from cenote_pipeline.readers.ocr.pictures import check_pixels, looks_like_writing
from cenote_pipeline.readers.ocr.recognition import recognize
from cenote_pipeline.readers.pdf.frames import Frame
from cenote_pipeline.settings import Settings

_LEAST_WIDTH = 0.4  # of the page's
_LEAST_HEIGHT, _LONGEST_SIDE = 30, 2000  # in points
_LEAST_WORDS = 8
_SURE = 0.85
_GLANCE_DPI, _READING_DPI = 100, 300


def read_pasted(pdf: pdfium.PdfDocument, page: PageLayout, settings: Settings) -> None:
    """Put the text of each such picture where the picture stands. The page's own text is sure."""
    with closing(pdf[page.number - 1]) as source:
        for box in list(_pictures(source, page, settings)):
            if not looks_like_writing(_rendered(source, box, _GLANCE_DPI)):
                continue
            page.ocr_confidence = page.ocr_confidence or 1.0
            try:
                picture = _rendered(source, box, _READING_DPI)
                scan = recognize(picture, _READING_DPI, page.number, settings)
            except ReadError as error:
                if error.code != "ocr_unavailable":
                    raise
                page.removed.append((f"[a picture that was not read] {error.cause}", "unreadable"))
                continue
            words = sum(len(part.text.split()) for part in scan.parts)
            if words >= _LEAST_WORDS and (confidence := scan.ocr_confidence or 0) >= _SURE:
                page.ocr_confidence = round(fmean([page.ocr_confidence, confidence]), 3)
                _insert(page, scan.parts, box)


def _pictures(source: pdfium.PdfPage, page: PageLayout, settings: Settings) -> Iterator[Box]:
    """The places of the wide pictures over which no text is written, on an upright page."""
    frame = Frame(source.get_bbox(), 0)
    if source.get_rotation() or frame.width != page.width:
        return
    seen: list[Box] = [*page.pieces]
    for image in source.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE], max_depth=1):
        box = frame.box(image.get_bounds())
        box = Box(
            max(box.left, 0),
            max(box.top, 0),
            min(box.right, page.width),
            min(box.bottom, page.height),
        )
        fits = _LEAST_WIDTH * page.width < box.width < _LONGEST_SIDE
        fits = fits and _LEAST_HEIGHT < box.bottom - box.top < _LONGEST_SIDE
        # A letterhead is in the margin, and would be read anew on every page.
        if fits and 0.1 < box.y / page.height < 0.9 and not any(map(box.holds, seen)):
            width, height = image.get_px_size()
            check_pixels(width, height, settings)
            seen.append(box)
            yield box


def _rendered(source: pdfium.PdfPage, box: Box, dpi: int) -> Image.Image:
    width, height = source.get_size()
    margins = box.left, height - box.bottom, width - box.right, box.top
    bitmap = source.render(scale=dpi / 72, crop=margins, grayscale=True)
    picture: Image.Image = bitmap.to_pil().convert("L")
    return picture


def _insert(page: PageLayout, parts: list[Part], box: Box) -> None:
    size = usual_size(page.pieces)
    columns = {part.column for part in parts if isinstance(part, Line) and part.column}
    for moved in (*parts, *columns):
        moved.left, moved.right = moved.left + box.left, moved.right + box.left
        moved.top, moved.bottom = moved.top + box.top, moved.bottom + box.top
        if isinstance(moved, Line):  # How large it was pasted says nothing about its rank.
            moved.size, moved.plain = size, True
    above = [
        index + 1
        for index, part in enumerate(page.parts)
        if part.top < box.top and part.left < box.right and part.right > box.left
    ]
    place = max(above, default=0)
    page.parts[place:place] = parts
