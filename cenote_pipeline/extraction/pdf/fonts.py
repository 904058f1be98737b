"""What type a piece of text is set in."""

import ctypes
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from functools import lru_cache
from typing import NamedTuple

import pypdfium2 as pdfium
from liteparse.types import TextItem
from pypdfium2 import raw

_BOLD = re.compile(
    r"(?i)bold|black|heavy|demi|-medi(ital)?$|[-.]bd?$|^(cm|sf)(ss)?bx|^cmb\d|-w[6-9]|^linlib\w+[bz]$"
)
_ITALIC = re.compile(r"(?i)ital|obli|-\w*it$|^(cm|sf)(ti|sl|bxti)")
_MONO = re.compile(
    r"(?i)mono(?!type)|courier|consol|menlo|typewriter|monl|^(cm|sf|tx|t1x)\w*tt|(source|fira|cascadia).?code"
)
_PLAIN = re.compile(r"(?i)regu|roman|light|book|^cm|^sf")


class Type(NamedTuple):
    size: float
    bold: bool
    italic: bool
    mono: bool
    color: str


def types_of(items: Sequence[TextItem], pdf: pdfium.PdfDocument, index: int) -> list[Type]:
    """The type of each item on the page.

    liteparse gives only that of an item's first letter, so a line that starts with a bold word
    would pass for a heading. PDFium is asked about the rest of such items.
    """
    fonts: Counter[tuple[str | None, int]] = Counter()
    for item in items:
        fonts[item.font_name, item.font_weight or 400] += len(item.text)
    usual_weight = fonts.most_common(1)[0][0][1]
    types = [_first_type(item, usual_weight) for item in items]
    lengths: Counter[Type] = Counter()
    for item, first in zip(items, types, strict=True):
        lengths[first] += len(item.text)
    usual = lengths.most_common(1)[0][0]._replace(bold=False, mono=False)
    doubtful = [i for i, item in enumerate(items) if _is_doubtful(item, types[i], usual)]
    if doubtful:
        with closing(pdf[index]) as page, closing(page.get_textpage()) as text:
            for i in doubtful:
                types[i] = _whole_type(items[i], types[i], usual, page, text)
    return types


def _is_doubtful(item: TextItem, first: Type, usual: Type) -> bool:
    """Whether a mistake would matter. Asking costs a second parse of the page."""
    if " " not in item.text or item.rotation:
        return False
    if first.mono:  # A typewriter's letters are half an em wide or more.
        return item.width < 0.5 * first.size * len(item.text)
    if first.size < 0.9 * usual.size:  # It may start with the mark of a footnote.
        return first.bold or (not item.text[0].isalpha() and item.height > 1.25 * first.size)
    return first.bold and first.size < 1.15 * usual.size


def _first_type(item: TextItem, usual_weight: int) -> Type:
    size = max(1, round(item.font_height or item.font_size or item.height, 1))
    bold, italic, mono = _face(name := item.font_name or "")
    # Weights are guesses from the width of a stem, and count only where the name says nothing.
    if (item.font_weight or 0) >= max(600, usual_weight + 150) and not _PLAIN.search(name):
        bold |= not italic and not mono
    return Type(size, bold, italic, mono, item.fill_color or "")


@lru_cache(maxsize=1024)
def _face(font: str) -> tuple[bool, bool, bool]:
    name = font.partition("+")[2] if font[6:7] == "+" else font
    return bool(_BOLD.search(name)), bool(_ITALIC.search(name)), bool(_MONO.search(name))


def _whole_type(
    item: TextItem, first: Type, usual: Type, page: pdfium.PdfPage, text: pdfium.PdfTextPage
) -> Type:
    letters = [_letter_at(item, share, page, text) for share in (0, 0.5, 0.85)]
    if min(letters) < 0:
        return first
    start, middle, end = (_font_of(letter, text) for letter in letters)
    faces = [first[1:4] if font[0] == start[0] else _face(font[0]) for font in (middle, end)]
    bold, italic, mono = (all(trait) for trait in zip(first[1:4], *faces, strict=True))
    size = first.size
    if item.font_size and middle[1] == end[1]:
        size = max(1, round(size * middle[1] / item.font_size, 1))
    # A heading stays bold where it names a command in another font.
    bold |= first.bold and all(face[0] or face[2] for face in faces)
    return Type(size, bold, italic, mono, first.color if start[2] == end[2] else usual.color)


def _letter_at(item: TextItem, share: float, page: pdfium.PdfPage, text: pdfium.PdfTextPage) -> int:
    x, y = ctypes.c_double(), ctypes.c_double()
    width, height = (round(side) for side in page.get_size())
    place = round(item.x + share * item.width), round(item.y + 0.6 * item.height)
    raw.FPDF_DeviceToPage(page.raw, 0, 0, width, height, 0, *place, x, y)
    return int(raw.FPDFText_GetCharIndexAtPos(text.raw, x, y, item.height, item.height / 2))


def _font_of(letter: int, text: pdfium.PdfTextPage) -> tuple[str, float, tuple[int, ...]]:
    name, color = ctypes.create_string_buffer(128), [ctypes.c_uint() for _ in range(4)]
    raw.FPDFText_GetFontInfo(text.raw, letter, name, len(name), None)
    raw.FPDFText_GetFillColor(text.raw, letter, *color)
    size = raw.FPDFText_GetFontSize(text.raw, letter)
    return name.value.decode(errors="replace"), size, tuple(part.value for part in color)
