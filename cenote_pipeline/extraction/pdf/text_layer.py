"""The text that a PDF carries, piece by piece with its place and type, from liteparse."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from liteparse import LiteParse, ParseError
from liteparse.types import ParsedPage, TextItem

from cenote_pipeline.extraction.layout.columns import in_reading_order
from cenote_pipeline.extraction.layout.page import Line, PageLayout, Part
from cenote_pipeline.extraction.pdf.file import corrupt

_BOLD = re.compile(
    r"(?i)bold|black|heavy|demi|-medi(ital)?$|[-.]bd?$|^(cm|sf)(ss)?bx|^cmb\d|-w[6-9]"
)
_ITALIC = re.compile(r"(?i)ital|obli|-\w*it$|^(cm|sf)(ti|sl|bxti)")
_MONO = re.compile(
    r"(?i)mono(?!type)|courier|consol|menlo|typewriter|monl|^(cm|sf|tx|t1x)\w*tt|code"
)
_BATCH = 200


def read_text_layer(data: bytes, page_count: int) -> Iterator[PageLayout]:
    """Every page, also those without text."""
    parser = LiteParse(
        ocr_enabled=False,
        max_pages=page_count,
        extract_text_metadata=True,
        extract_links=False,
        image_mode="off",
        quiet=True,
    )
    try:
        for batch in parser.parse_batches(data, _BATCH):
            yield from map(_lay_out, batch.result.pages)
    except ParseError:
        raise corrupt() from None


def _lay_out(parsed: ParsedPage) -> PageLayout:
    page = PageLayout(parsed.page_num, parsed.width, parsed.height)
    by_angle: defaultdict[int, list[Part]] = defaultdict(list)
    for item in parsed.text_items:
        if item.text.strip():
            by_angle[round(item.rotation / 90) % 4].append(_piece(item, parsed))
    for pieces in by_angle.values():
        page.parts += in_reading_order(pieces, page.height)
    return page


def _piece(item: TextItem, page: ParsedPage) -> Line:
    size = round(item.font_height or item.font_size or item.height, 1) or 1
    bold, italic, mono = _face(item.font_name or "")
    box = item.x, item.y, item.x + item.width, item.y + item.height
    return Line(*box, item.text.strip(), size, bold, italic, mono, item.fill_color or "")


@lru_cache(maxsize=1024)
def _face(font: str) -> tuple[bool, bool, bool]:
    name = font.partition("+")[2] if font[6:7] == "+" else font
    return bool(_BOLD.search(name)), bool(_ITALIC.search(name)), bool(_MONO.search(name))
