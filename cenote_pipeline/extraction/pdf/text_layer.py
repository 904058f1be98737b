"""The text that a PDF carries, piece by piece with its place, from liteparse."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace

import pypdfium2 as pdfium
from liteparse import LiteParse, ParseError
from liteparse.types import ParsedPage, TextItem

from cenote_pipeline.extraction.layout.arrangement import arrange
from cenote_pipeline.extraction.layout.page import Line, PageLayout
from cenote_pipeline.extraction.layout.rows import AnyBox
from cenote_pipeline.extraction.layout.scripts import RIGHT_TO_LEFT
from cenote_pipeline.extraction.pdf.drawings import rules_and_shade_edges
from cenote_pipeline.extraction.pdf.file import corrupt
from cenote_pipeline.extraction.pdf.fonts import types_of
from cenote_pipeline.extraction.pdf.forms import filled_in
from cenote_pipeline.extraction.pdf.right_to_left import read_pieces

_BATCH = 200


def read_text_layer(data: bytes, pdf: pdfium.PdfDocument) -> Iterator[PageLayout]:
    """Every page, also those without text."""
    parser = LiteParse(
        ocr_enabled=False,
        max_pages=len(pdf),
        extract_text_metadata=True,
        extract_vector_graphics=True,
        extract_form_fields=pdf.get_formtype() != pdfium.raw.FORMTYPE_NONE,
        extract_links=False,
        image_mode="off",
        quiet=True,
    )
    try:
        for batch in parser.parse_batches(data, _BATCH):
            reread = _right_to_left_pages(data, batch.result.pages, pdf)
            for parsed in batch.result.pages:
                yield reread.get(parsed.page_num) or _lay_out(parsed, _pieces(parsed, pdf))
    except ParseError:
        raise corrupt() from None


def _right_to_left_pages(
    data: bytes, batch: list[ParsedPage], pdf: pdfium.PdfDocument
) -> dict[int, PageLayout]:
    upright = {p.page_num: _unrotated(p, pdf) for p in batch if RIGHT_TO_LEFT.search(p.text)}
    if not upright:
        return {}
    found = read_pieces(data, {number: page.height for number, page in upright.items()})
    return {
        number: _lay_out(upright[number], {0: pieces})
        for number, pieces in found.items()
        if _letters(piece.text for piece in pieces) >= 0.5 * _letters([upright[number].text])
    }


def _unrotated(parsed: ParsedPage, pdf: pdfium.PdfDocument) -> ParsedPage:
    with closing(pdf[parsed.page_num - 1]) as page:
        if not page.get_rotation():
            return parsed
        left, bottom, right, top = page.get_bbox()
    return replace(parsed, width=right - left, height=top - bottom, vector_graphics=None)


def _letters(texts: Iterable[str]) -> int:
    return sum(char.isalpha() for text in texts for char in text)


def _pieces(parsed: ParsedPage, pdf: pdfium.PdfDocument) -> dict[int, list[Line]]:
    """The pieces by their angle in degrees."""
    items = [_trimmed(item) for item in parsed.text_items if item.text.strip()]
    types = types_of(items, pdf, parsed.page_num - 1) if items else []
    by_angle = defaultdict(list)
    for item, style in zip(items, types, strict=True):
        box = item.x, item.y, item.x + item.width, item.y + item.height
        angle = round(item.rotation / 15) * 15 % 360
        by_angle[angle].append(Line(*box, item.text.strip(), **style._asdict()))
    if values := filled_in(parsed.form_fields or [], by_angle.get(0, [])):
        by_angle[0] += values
    return by_angle


def _trimmed(item: TextItem) -> TextItem:
    """Some fonts, such as Cambria, claim the height of five lines to have room for formulas."""
    size, ascent, descent = item.font_height, item.font_ascent, item.font_descent
    if not size or not ascent or item.rotation or item.height < 1.45 * size:
        return item
    baseline = item.y + item.height * abs(ascent) / (abs(ascent) + abs(descent or 0))
    return replace(item, y=baseline - 0.9 * size, height=1.15 * size)


def _lay_out(parsed: ParsedPage, by_angle: dict[int, list[Line]]) -> PageLayout:
    """The page, turned so that most of its text is upright. Text at other angles follows."""
    page = PageLayout(parsed.page_num, parsed.width, parsed.height)
    drawn = rules_and_shade_edges(parsed.vector_graphics)
    for angle in sorted(by_angle, key=lambda a: -sum(len(piece.text) for piece in by_angle[a])):
        turns = round(angle / 90) % 4
        rules, edges = (_turned(boxes, turns, parsed) for boxes in drawn)
        if not page.parts and turns % 2:
            page.width, page.height = page.height, page.width
        parts = arrange(_turned(by_angle[angle], turns, parsed), rules, edges, page.height)
        (page.asides if page.parts else page.parts).extend(parts)
    return page


def _turned(boxes: list[AnyBox], turns: int, page: ParsedPage) -> list[AnyBox]:
    """The boxes after so many quarter turns of the page against the clock."""
    width, height = page.width, page.height
    for _ in range(turns):
        boxes = [
            replace(
                box, left=box.top, top=width - box.right, right=box.bottom, bottom=width - box.left
            )
            for box in boxes
        ]
        width, height = height, width
    return boxes
