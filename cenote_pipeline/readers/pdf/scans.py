"""Which pages of a PDF need OCR, and what it makes of them."""

import re
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from math import sqrt
from string import ascii_lowercase

import pypdfium2 as pdfium
from pypdfium2 import raw

from cenote_pipeline.errors import ReadError
from cenote_pipeline.readers.layout.page import PageLayout
from cenote_pipeline.readers.ocr.pictures import MOST_PIXELS, check_pixels
from cenote_pipeline.readers.ocr.recognition import recognize
from cenote_pipeline.readers.pdf.pasted import read_pasted
from cenote_pipeline.settings import Settings

_LEAST_DPI, _MOST_DPI = 200, 300
_NO_LETTER = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_FEW_PAGES = 0.1


def read_scans(pdf: pdfium.PdfDocument, pages: list[PageLayout], settings: Settings) -> None:
    """Read by OCR the pages that have no usable text, and the text that is pasted into others."""
    has_text = any(page.parts for page in pages)
    scans = [page for page in pages if not has_text or _needs_ocr(pdf, page)]
    numbers = {page.number for page in scans}
    for page in pages:
        if page.has_pictures and page.number not in numbers:
            read_pasted(pdf, page, settings)
    for page in scans:
        try:
            scan = _recognize(pdf, page.number, settings)
        except ReadError as error:
            # A picture on the cover must not hold back a whole book.
            if error.code != "ocr_unavailable" or len(scans) > _FEW_PAGES * len(pages):
                raise
            page.removed.append((f"[a page that was not read] {error.cause}", "unreadable"))
            page.ocr_confidence = 0.0
            continue
        if _length(scan) >= 1.5 * _length(page) or (_is_garbled(page) and not _is_garbled(scan)):
            pages[page.number - 1] = scan
        else:
            page.removed += scan.removed
            page.ocr_confidence = scan.ocr_confidence


def _length(page: PageLayout) -> int:
    return sum(len(part.text) for part in page.parts)


def _needs_ocr(pdf: pdfium.PdfDocument, page: PageLayout) -> bool:
    if _is_garbled(page):
        return True
    # A stamp, a page number or a scanner's signature may be the only text on a scan.
    body = [p for p in page.parts if p.bottom > 0.12 * page.height and p.top < 0.88 * page.height]
    if sum(len(part.text) for part in body) > 25:
        return False
    with closing(pdf[page.number - 1]) as source:
        share = sum(map(_area, _images(source))) / max(1, page.width * page.height)
        if page.parts:
            return share > 0.4
        # Letters that were turned into outlines are many objects, and a logo or a rule is few.
        return share > 0.05 or len(list(islice(source.get_objects(), 20))) == 20


def _is_garbled(page: PageLayout) -> bool:
    """Whether the fonts do not say which letters their shapes are."""
    text = "".join(piece.text for piece in page.pieces)
    if len(_NO_LETTER.findall(text)) > max(10, 0.3 * len(text)):
        return True
    # The numbers of the shapes often land on other letters: "7KLV LV" for "This is".
    plain = text.encode("ascii", "ignore").lower()
    letters = len(plain) - len(plain.translate(None, ascii_lowercase.encode()))
    vowels = len(plain) - len(plain.translate(None, b"aeiou"))
    return letters > max(200, 0.6 * len(text)) and vowels < 0.18 * letters


def _images(source: pdfium.PdfPage) -> Iterator[pdfium.PdfImage]:
    yield from source.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE])


def _area(image: pdfium.PdfImage) -> float:
    """On the page, through the scaling of each group that the image is part of."""
    area, part = 1.0, image
    while part is not None:
        matrix = part.get_matrix()
        area, part = area * abs(matrix.a * matrix.d - matrix.b * matrix.c), part.container
    return area


def _recognize(pdf: pdfium.PdfDocument, number: int, settings: Settings) -> PageLayout:
    with closing(pdf[number - 1]) as source:
        sizes = [image.get_px_size() for image in _images(source)]
        for width, height in sizes:
            check_pixels(width, height, settings)
        width, height = (max(1, side) for side in source.get_size())
        # A scan reads best pixel for pixel: resampling blurs it and adds nothing.
        own = (max(map(max, sizes)) - 0.01) / max(width, height) if len(sizes) == 1 else _MOST_DPI
        scale = min(own if own * 72 > _LEAST_DPI - 1 else _MOST_DPI, _MOST_DPI / 72)
        scale = min(scale, sqrt(MOST_PIXELS / (width * height)))
        picture = source.render(scale=scale, grayscale=True).to_pil().convert("L")
    return recognize(picture, scale * 72, number, settings)
