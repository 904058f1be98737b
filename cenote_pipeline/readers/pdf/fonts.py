"""What type a letter is set in."""

import ctypes
import re
from functools import lru_cache
from math import atan2, degrees, hypot
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

_BOLD = re.compile(
    r"(?i)bold|black|heavy|demi|-medi(ital)?$|[-.]bd?$|-w[6-9]"
    r"|^(cm|sf)(ss)?bx|^cmb\d|^linlib\w+[bz]$"
)
_ITALIC = re.compile(r"(?i)ital|obli|-\w*it$|^(cm|sf)(ti|sl|bxti)")
_MONO = re.compile(
    r"(?i)mono(?!type)|courier|consol|menlo|typewriter|monl|^(cm|sf|tx|t1x)\w*tt"
    r"|(source|fira|cascadia).?code"
)
_REGULAR = re.compile(r"(?i)regu|roman|light|book|^cm|^sf|mt$")
_FORCE_BOLD = 1 << 18


class Type(NamedTuple):
    """`angle` is in degrees against the clock. Hidden text is what OCR left behind a scan."""

    size: float
    bold: bool
    italic: bool
    mono: bool
    color: str
    angle: int
    hidden: bool


class Types:
    """The types on one page. PDFium is asked once for each run of text that the page draws."""

    def __init__(self, text: pdfium.PdfTextPage) -> None:
        self._text = text.raw
        self._known: dict[bytes, Type] = {}
        self._name, self._flags = ctypes.create_string_buffer(256), ctypes.c_int()
        self._matrix = raw.FS_MATRIX()
        self._color = [ctypes.c_uint() for _ in "rgba"]

    def at(self, index: int) -> Type:
        run = raw.FPDFText_GetTextObject(self._text, index)
        if (found := self._known.get(address := bytes(run))) is None:
            found = self._known[address] = self._ask(index, raw.FPDFTextObj_GetTextRenderMode(run))
        return found

    def _ask(self, index: int, mode: int) -> Type:
        text, m = self._text, self._matrix
        self._name.value = b""
        raw.FPDFText_GetFontInfo(text, index, self._name, len(self._name), self._flags)
        raw.FPDFText_GetMatrix(text, index, m)
        raw.FPDFText_GetFillColor(text, index, *self._color)
        red, green, blue, _ = self._color
        return _type(
            _face(self._name.value, raw.FPDFText_GetFontWeight(text, index), self._flags.value),
            raw.FPDFText_GetFontSize(text, index),
            (m.a, m.b, m.c, m.d),
            (red.value, green.value, blue.value),
            mode,
        )


@lru_cache(maxsize=1024)
def _type(
    face: tuple[bool, bool, bool],
    size: float,
    matrix: tuple[float, float, float, float],
    color: tuple[int, int, int],
    mode: int,
) -> Type:
    a, b, c, d = (size * factor for factor in matrix)
    size = abs(a * d - b * c) / (hypot(a, b) or 1)
    is_sane = 0.1 < size < 10_000
    bold, italic, mono = face
    return Type(
        round(size, 1) if is_sane else 0.1,
        # Word draws an outline around the letters of a font that has no bold.
        bold or mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE,
        italic,
        mono,
        "".join(f"{part:02x}" for part in color),
        round(degrees(atan2(b, a)) / 15) * 15 % 360 if is_sane else 0,
        mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE,
    )


@lru_cache(maxsize=1024)
def _face(font: bytes, weight: int, flags: int) -> tuple[bool, bool, bool]:
    name = re.sub(r"^[A-Z]{6}\+", "", font.decode(errors="replace"))
    italic, mono = bool(_ITALIC.search(name)), bool(_MONO.search(name))
    # The weight is a guess from the width of a stem, and counts only where the name says nothing.
    is_heavy = weight >= 700 and not (italic or mono or _REGULAR.search(name))
    return bool(_BOLD.search(name) or flags & _FORCE_BOLD or is_heavy), italic, mono
