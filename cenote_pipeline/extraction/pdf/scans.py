"""Which pages of a PDF need OCR, and what it makes of them."""

import unicodedata
from collections.abc import Iterator
from contextlib import closing
from math import sqrt

import pypdfium2 as pdfium
from pypdfium2 import raw

from cenote_pipeline.errors import ReadError
from cenote_pipeline.extraction.layout.page import PageLayout
from cenote_pipeline.extraction.ocr.recognition import MOST_PIXELS, check_pixels, recognize
from cenote_pipeline.settings import Settings

_DPI = 300
_FEW_PAGES = 0.1


def read_scans(pdf: pdfium.PdfDocument, pages: list[PageLayout], settings: Settings) -> None:
    """Replace the pages that have no usable text by what OCR reads on them."""
    scans = [page for page in pages if _needs_ocr(pdf, page)]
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
        if _is_garbled(page) or _length(scan) >= 1.5 * _length(page):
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
        if not page.parts:
            return bool(raw.FPDFPage_CountObjects(source) or raw.FPDFPage_GetAnnotCount(source))
        return sum(map(_area, _images(source))) > 0.4 * page.width * page.height


def _is_garbled(page: PageLayout) -> bool:
    """Whether the fonts do not say which letters their shapes are."""
    text = "".join(part.text for part in page.parts)
    if text.isprintable() and "\ufffd" not in text:
        return False
    odd = sum(c == "\ufffd" or unicodedata.category(c) in ("Cc", "Co", "Cn") for c in text)
    return odd - text.count("\n") > max(10, 0.3 * len(text))


def _images(source: pdfium.PdfPage) -> Iterator[pdfium.PdfImage]:
    yield from source.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE])


def _area(image: pdfium.PdfImage) -> float:
    left, bottom, right, top = image.get_bounds()
    return float((right - left) * (top - bottom))


def _recognize(pdf: pdfium.PdfDocument, number: int, settings: Settings) -> PageLayout:
    with closing(pdf[number - 1]) as source:
        for image in _images(source):
            width, height = image.get_px_size()
            check_pixels(width, height, settings)
        width, height = source.get_size()
        scale = min(_DPI / 72, sqrt(MOST_PIXELS / max(1, width * height)))
        picture = source.render(scale=scale, grayscale=True).to_pil().convert("L")
    return recognize(picture, scale * 72, number, settings)
