"""Pages with Arabic or Hebrew, from pdf-inspector: PDFium swaps their words and ligatures."""

import re
from collections import defaultdict
from itertools import filterfalse

from cenote_pipeline.readers.layout.page import Line
from cenote_pipeline.readers.layout.scripts import RIGHT_TO_LEFT

_MIRRORED = str.maketrans("()[]", ")(][")
_DIGITS_APART = re.compile(r"\d \d")
_SPACED_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?: \d{3})+(?:[.,]\d+)?(?!\d)")
_LOST_SPACE = re.compile(rf"(?<=[A-Za-z])(?=[^\W\d])(?={RIGHT_TO_LEFT.pattern})")


def read_right_to_left(data: bytes, heights: dict[int, float]) -> dict[int, list[Line]]:
    """The text on the pages that `heights` names; none if the file is beyond the library."""
    if not heights:
        return {}
    import pdf_inspector  # Few files need it.

    try:
        items = pdf_inspector.extract_text_with_positions_bytes(data, list(heights))
    except ValueError:
        return {}
    pieces = defaultdict(list)
    for item in items:
        if item.page in heights and item.item_type == "text":
            size, baseline = max(1, round(item.font_size, 1)), heights[item.page] - item.y
            box = item.x, baseline - 0.9 * size, item.x + item.width, baseline + 0.25 * size
            if text := _mended(item.text.strip()):
                pieces[item.page].append(Line(*box, text, size, item.is_bold, item.is_italic))
    return pieces


def with_rows_replaced(own: list[Line], others: list[Line]) -> list[Line]:
    """PDFium's pieces, and the others in the rows with Arabic or Hebrew: PDFium spaces better."""
    levels = {round(p.y) for p in (*own, *others) if RIGHT_TO_LEFT.search(p.text)}

    def is_replaced(piece: Line) -> bool:
        return any(abs(piece.y - level) < 0.5 * piece.size for level in levels)

    replacing = list(filter(is_replaced, others))
    for piece in replacing:
        if _DIGITS_APART.search(piece.text):
            _turn_numbers(piece, own)
    return [*filterfalse(is_replaced, own), *replacing]


def _turn_numbers(piece: Line, own: list[Line]) -> None:
    """The library reads the groups of `3 001` from the right, like words. PDFium has the order."""
    shown = " ".join(p.text for p in sorted(filter(piece.holds, own), key=lambda p: p.left))
    for number in _SPACED_THOUSANDS.findall(shown):
        turned = " ".join(reversed(number.split()))
        piece.text = re.sub(rf"(?<!\d){re.escape(turned)}(?!\d)", number, piece.text)


def _mended(text: str) -> str:
    """Brackets are drawn mirrored, and come back as their shapes and not as their meaning."""
    if RIGHT_TO_LEFT.search(text) and re.search(r"(?<!\S)[)\]]\S|\S[(\[](?!\w)", text):
        text = text.translate(_MIRRORED)
    return _LOST_SPACE.sub(" ", text)
