"""Which words may be lost under or on something: a shape, a thick line, a picture or a comment."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import count
from math import sqrt
from operator import attrgetter
from typing import Any, Literal

import pypdfium2 as pdfium
from pypdfium2 import raw

from cenote_pipeline.readers.hidden import FAINTEST, is_alike
from cenote_pipeline.readers.pdf import calls
from cenote_pipeline.readers.pdf.drawings import THICKEST_RULE
from cenote_pipeline.readers.pdf.frames import Sides
from cenote_pipeline.readers.pdf.objects import Color, Contents, Shape
from cenote_pipeline.readers.pdf.words import Word

Proof = Literal["no change", "blank", "dark"]
"""What must hold at a word's place for it to count as hidden. Text without ink, or under a scan,
never changes the page: it stands for letters that a picture shows, so its place must be blank."""

_PAPER = (255, 255, 255, 255)
_SMALL_PICTURE, _SCANNED_PAGE = 0.05, 0.4  # of the page's area
_MOST_PLAIN_PIXELS = 300_000  # A larger picture is not decoded to see whether it has one colour.
_DRAWN_ON_TOP = {
    *(raw.FPDF_ANNOT_SQUARE, raw.FPDF_ANNOT_CIRCLE, raw.FPDF_ANNOT_POLYGON, raw.FPDF_ANNOT_STAMP),
    *(raw.FPDF_ANNOT_LINE, raw.FPDF_ANNOT_POLYLINE, raw.FPDF_ANNOT_INK, raw.FPDF_ANNOT_FREETEXT),
}
_ICONS = (raw.FPDF_ANNOT_TEXT, raw.FPDF_ANNOT_FILEATTACHMENT)


def commented_places(page: pdfium.PdfPage) -> list[tuple[Sides, Proof]]:
    """Where a viewer's tools have drawn. It also prepares the open page for rendering.

    A mark for redaction becomes the black box that it asks for, and the icon of a note is put
    away, since it covers words by chance.
    """
    places: list[tuple[Sides, Proof]] = []
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind in _ICONS:
            raw.FPDFAnnot_SetFlags(annotation, raw.FPDF_ANNOT_FLAG_HIDDEN)
        elif kind == raw.FPDF_ANNOT_HIGHLIGHT:  # Only a dark one is meant to hide.
            places += ((sides, "dark") for sides in _marked(annotation))
        elif kind == raw.FPDF_ANNOT_REDACT:
            places += ((_black_out(page, sides), "no change") for sides in _marked(annotation))
        elif kind in _DRAWN_ON_TOP:
            places += ((sides, "no change") for sides in _marked(annotation))
        raw.FPDFPage_CloseAnnot(annotation)
    return places


def _marked(annotation: Any) -> list[Sides]:
    """The lines of text that it marks, or else its rectangle."""
    lines, corners, box = [], raw.FS_QUADPOINTSF(), raw.FS_RECTF()
    for part in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, part, corners)
        xs = corners.x1, corners.x2, corners.x3, corners.x4
        ys = corners.y1, corners.y2, corners.y3, corners.y4
        lines.append((min(xs), min(ys), max(xs), max(ys)))
    raw.FPDFAnnot_GetRect(annotation, box)
    (left, right), (bottom, top) = sorted((box.left, box.right)), sorted((box.bottom, box.top))
    return lines or [(left, bottom, right, top)]


def _black_out(page: pdfium.PdfPage, sides: Sides) -> Sides:
    box = raw.FPDFPage_CreateAnnot(page, raw.FPDF_ANNOT_SQUARE)
    raw.FPDFAnnot_SetRect(box, raw.FS_RECTF(sides[0], sides[3], sides[2], sides[1]))
    for part in (raw.FPDFANNOT_COLORTYPE_Color, raw.FPDFANNOT_COLORTYPE_InteriorColor):
        raw.FPDFAnnot_SetColor(box, part, 0, 0, 0, 255)
    raw.FPDFPage_CloseAnnot(box)
    return sides


class Covers:
    """What one page paints at the places of its words."""

    def __init__(self, page: pdfium.PdfPage, contents: Contents, words: list[Word]) -> None:
        self._page, self._contents, self._words = page, contents, words

    def suspects(self) -> list[tuple[Word, Proof]]:
        found: dict[int, tuple[Word, Proof]] = {}
        for word, proof in (*self._commented(), *self._painted()):
            found[word.start] = word, "blank" if word.type.hidden else proof
        return list(found.values())

    def _commented(self) -> Iterator[tuple[Word, Proof]]:
        for sides, proof in commented_places(self._page):
            for word in self._at(sides):
                is_under_scan = proof != "dark" and self._is_scanned
                yield word, "blank" if is_under_scan else proof

    def _painted(self) -> Iterator[tuple[Word, Proof]]:
        """Words under something, or in the colour of the last thing that is painted under them."""
        ground: dict[int, Color | None] = {}
        scanned: set[int] = set()
        suspects: dict[int, Word] = {}
        for shape, color in self._areas():
            if not (words := self._at(shape.sides)):
                continue
            if not shape.segments:
                color = self._plain_color(shape)
            is_scan = color is None and (self._is_scanned or self._share(shape) > _SMALL_PICTURE)
            place = self._place[shape.address]
            for word in words:
                if self._place.get(word.run, place) >= place:
                    if shape.fill or not shape.segments or _is_lost(word.type.color, color):
                        ground[word.start] = color  # A line may only frame the word.
                elif is_scan:
                    scanned.add(word.start)
                    ground[word.start] = None
                    suspects.pop(word.start, None)
                else:
                    suspects[word.start] = word
        unseen = {k for k in {w.type for w in self._words} if k.hidden or _is_lost(k.color, _PAPER)}
        for word in self._words if ground or suspects or unseen else ():
            color = ground.get(word.start, _PAPER)
            is_lost = color is not None and (word.type.hidden or _is_lost(word.type.color, color))
            if is_lost or word.start in suspects:
                yield word, "blank" if word.start in scanned else "no change"

    def _areas(self) -> Iterator[tuple[Shape, Color | None]]:
        """All that is thick enough to hide a word, in the order of painting."""
        for shape in self._contents.shapes:
            left, bottom, right, top = shape.sides
            if top - bottom > THICKEST_RULE < right - left:
                if shape.fill or not shape.segments:
                    yield shape, shape.fill
                elif _pen_width(shape) > THICKEST_RULE:
                    red, green, blue, alpha = calls.ask(
                        calls.stroke_color, [[shape.address]], 1, "IIII"
                    )[0]
                    yield shape, (red, green, blue, alpha)

    def _at(self, sides: Sides) -> list[Word]:
        """The words whose middle is there, or at least an em of their length."""
        left, bottom, right, top = sides
        upwards, levels = self._upwards
        return [
            word
            for word in upwards[bisect_left(levels, bottom) : bisect_right(levels, top)]
            if left <= word.x <= right
            or (
                (reach := (word.right - word.left) / 2 - word.type.size) > 0
                and left - reach <= word.x <= right + reach
                and right - left > word.type.size
                and not word.type.angle
            )
        ]

    def _plain_color(self, picture: Shape) -> Color | None:
        """None unless it is a picture with one colour all over."""
        image = raw.FPDF_PAGEOBJECT(raw.FPDF_PAGEOBJECT._type_.from_address(picture.address))
        source = pdfium.PdfObject(image, page=self._page)
        if not isinstance(source, pdfium.PdfImage):
            return None
        try:
            width, height = source.get_px_size()
            if width * height > _MOST_PLAIN_PIXELS:
                return None
            bands = source.get_bitmap().to_pil().convert("RGB").getextrema()
        except pdfium.PdfiumError:
            return None
        (red, _), (green, _), (blue, _) = bands
        return (red, green, blue, 255) if all(b - a <= FAINTEST for a, b in bands) else None

    def _share(self, shape: Shape) -> float:
        (left, bottom, right, top), (width, height) = shape.sides, self._page.get_size()
        return float((right - left) * (top - bottom) / max(1, width * height))

    @cached_property
    def _is_scanned(self) -> bool:
        """A scan may come in strips, or in patches over a background."""
        return sum(map(self._share, self._contents.images)) > _SCANNED_PAGE

    @cached_property
    def _place(self) -> dict[int, int]:
        return dict(zip(self._contents.order, count()))

    @cached_property
    def _upwards(self) -> tuple[list[Word], list[float]]:
        upwards = sorted(self._words, key=attrgetter("y"))
        return upwards, [word.y for word in upwards]


def _pen_width(shape: Shape) -> float:
    """In points on the page."""
    (width,) = calls.ask(calls.stroke_width, [[shape.address]], 1, "f")[0]
    a, b, c, d, _, _ = calls.ask(calls.matrix_of, [[shape.address]], 1, "ffffff", is_struct=True)[0]
    scale = a * d - b * c
    if outer := shape.group.matrix:
        scale *= outer.a * outer.d - outer.b * outer.c
    return float(width * sqrt(abs(scale)))


@lru_cache(maxsize=1024)
def _is_lost(ink: str, ground: Color | None) -> bool:
    return ground is not None and is_alike(bytes.fromhex(ink), ground)
