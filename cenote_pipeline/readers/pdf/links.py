"""The areas of a page that lead to an address, and the words that show in them."""

import ctypes
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from cenote_pipeline.readers.layout.page import PageLink
from cenote_pipeline.readers.pdf.forms import UNSEEN
from cenote_pipeline.readers.pdf.frames import Frame, Sides, Views, sides_of
from cenote_pipeline.readers.pdf.words import Letters, Word

_OVERHANG = 0.15  # ems. A word that reaches further out of the area is only partly a link.
_Y = attrgetter("y")


def links_on(
    page: pdfium.PdfPage, shown: list[Word], letters: Letters, views: Views
) -> Iterator[PageLink]:
    """One for each line of a link. With only hidden words in it, or none, it gives nothing."""
    if not (areas := list(_areas(page))):
        return
    by_height, bounds = sorted(shown, key=_Y), page.get_bbox()
    for sides, url in areas:
        level = by_height[
            bisect_left(by_height, sides[1], key=_Y) : bisect_right(by_height, sides[3], key=_Y)
        ]
        level.sort(key=attrgetter("start"))
        for (angle, _), words in groupby(level, lambda w: (w.type.angle, round(w.baseline))):
            area = Frame(bounds, angle).box(sides)
            inside = [
                part
                for word in words
                if word.left < area.right and area.left < word.right
                for part in _parts(word, area.left, area.right, letters)
                if sides[0] <= part.x <= sides[2]
            ]
            if inside:
                middle = (inside[0].x + inside[-1].x) / 2, (inside[0].y + inside[-1].y) / 2
                yield PageLink(" ".join(word.text for word in inside), url, views.point(*middle))


def _parts(word: Word, left: float, right: float, letters: Letters) -> list[Word]:
    slack = _OVERHANG * word.type.size
    is_inside = left - slack <= word.left and word.right <= right + slack
    return [word] if is_inside else letters.spelled(word)


def _areas(page: pdfium.PdfPage) -> Iterator[tuple[Sides, str]]:
    position, link = ctypes.c_int(0), raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page, position, link):
        action = raw.FPDFLink_GetAction(link)
        if action and raw.FPDFAction_GetType(action) == raw.PDFACTION_URI and _shows(page, link):
            length = raw.FPDFAction_GetURIPath(page.pdf, action, None, 0)
            url = ctypes.create_string_buffer(length)
            raw.FPDFAction_GetURIPath(page.pdf, action, url, length)
            yield from ((sides, url.value.decode(errors="replace")) for sides in _lines(link))


def _shows(page: pdfium.PdfPage, link: Any) -> bool:
    annotation = raw.FPDFLink_GetAnnot(page, link)
    flags = raw.FPDFAnnot_GetFlags(annotation)
    raw.FPDFPage_CloseAnnot(annotation)
    return not flags & UNSEEN


def _lines(link: Any) -> Iterator[Sides]:
    """A link that wraps may name each line's area, since its rectangle holds other words too."""
    corners, box = raw.FS_QUADPOINTSF(), raw.FS_RECTF()
    for index in range(count := raw.FPDFLink_CountQuadPoints(link)):
        raw.FPDFLink_GetQuadPoints(link, index, corners)
        yield sides_of(corners)
    if not count and raw.FPDFLink_GetAnnotRect(link, box):
        (left, right), (bottom, top) = sorted((box.left, box.right)), sorted((box.bottom, box.top))
        yield left, bottom, right, top
