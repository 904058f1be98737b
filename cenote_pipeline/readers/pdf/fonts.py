"""What type a letter is set in."""

import ctypes
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import repeat
from math import atan2, degrees, hypot
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from cenote_pipeline.readers.layout.page import BOLD
from cenote_pipeline.readers.pdf import calls
from cenote_pipeline.readers.pdf.calls import ask

_BOLD = re.compile(
    r"(?i)bold|black|heavy|demi|-medi(ital)?$|[-.]bd?$|-w[6-9]"
    r"|^(cm|sf)(ss)?bx|^cmb\d|^linlib\w+[bz]$"
)
_ITALIC = re.compile(r"(?i)ital|obli|-\w*it$|^(cm|sf)(ti|sl|bxti)")
_MONO = re.compile(
    r"(?i)mono(?!type)|courier|consol|menlo|typewriter|monl|^(cm|sf|tx|t1x)\w*tt"
    r"|(source|fira|cascadia).?code"
)
_MEDIUM, _LIGHT = re.compile(r"(?i)medium|[-a-z]md$|-med$"), re.compile(r"(?i)light|thin|-lt$")
_SYMBOL = re.compile(r"Symbol(?:MT|PS|Std)?(?:[-,].*)?")
_REGULAR = re.compile(r"(?i)regu|roman|light|book|^cm|^sf|mt$")
_FORCE_BOLD = 1 << 18
_BOLD_WEIGHT = 700
_SMALLEST_SIZE, _LARGEST_SIZE = 0.1, 10_000  # points
_ANGLE_STEP = 15  # degrees; a scan's hidden text slants by less
_LONGEST_NAME = 256  # bytes
_MATRIX_WITHOUT_PLACE = "ffff8x"
_Face = tuple[int, bool, bool, bool]
"""Its weight, as in `Line`, and whether it is italic, of fixed width, and the font Symbol."""


class Type(NamedTuple):
    """`angle` is in degrees against the clock. Hidden text has no ink, as behind a scan."""

    size: float
    bold: bool
    italic: bool
    mono: bool
    color: str
    angle: int
    hidden: bool
    weight: int
    symbol: bool


class Types:
    """The types on one page. PDFium is asked once for each run of text that the page draws."""

    def __init__(self, text: pdfium.PdfTextPage) -> None:
        self._text, self._address = text.raw, calls.address(text.raw)
        self._faces: dict[int, _Face] = {}
        self.of_run: dict[int, Type] = {}

    def runs_at(self, indexes: Sequence[int]) -> list[int]:
        """The run that each of the letters is part of. After this, `of_run` has their types."""
        text = repeat(calls.pointer(self._text))
        runs = list(map(calls.text_object, text, indexes))
        new = dict(zip(runs, indexes, strict=True))
        for known in new.keys() & self.of_run.keys():
            del new[known]
        letters, fonts = new.values(), list(map(calls.font_of, new))
        for font, index in dict(zip(fonts, letters, strict=True)).items():
            if font not in self._faces:
                self._faces[font] = self._face_at(index)
        arguments = repeat(self._address), letters
        types = map(
            _type,
            map(self._faces.__getitem__, fonts),
            map(calls.letter_size, text, letters),
            ask(calls.letter_matrix, arguments, len(new), _MATRIX_WITHOUT_PLACE, is_struct=True),
            ask(calls.fill_color, [new], len(new), "IIII"),
            map(calls.render_mode, new),
        )
        self.of_run.update(zip(new, types, strict=True))
        return runs

    def _face_at(self, index: int) -> _Face:
        name, flags = ctypes.create_string_buffer(_LONGEST_NAME), ctypes.c_int()
        raw.FPDFText_GetFontInfo(self._text, index, name, len(name), flags)
        return _face(name.value, raw.FPDFText_GetFontWeight(self._text, index), flags.value)


@lru_cache(maxsize=1024)
def _type(
    face: _Face,
    size: float,
    matrix: tuple[float, float, float, float],
    color: tuple[int, int, int, int],
    mode: int,
) -> Type:
    a, b, c, d = (size * factor for factor in matrix)
    size = abs(a * d - b * c) / (hypot(a, b) or 1)
    is_sane = _SMALLEST_SIZE < size < _LARGEST_SIZE
    weight, italic, mono, symbol = face
    # Word draws an outline around the letters of a font that has no bold.
    weight = BOLD if mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE else weight
    return Type(
        round(size, 1) if is_sane else _SMALLEST_SIZE,
        weight == BOLD,
        italic,
        mono,
        "".join(f"{part:02x}" for part in color[:3]),
        round(degrees(atan2(b, a)) / _ANGLE_STEP) * _ANGLE_STEP % 360 if is_sane else 0,
        mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE
        or (mode == raw.FPDF_TEXTRENDERMODE_FILL and not color[3]),
        weight,
        symbol,
    )


@lru_cache(maxsize=1024)
def _face(font: bytes, weight: int, flags: int) -> _Face:
    name = re.sub(r"^[A-Z]{6}\+", "", font.decode(errors="replace"))
    italic, mono = bool(_ITALIC.search(name)), bool(_MONO.search(name))
    # The weight is a guess from the width of a stem, and counts only where the name says nothing.
    is_heavy = weight >= _BOLD_WEIGHT and not (italic or mono or _REGULAR.search(name))
    symbol = bool(_SYMBOL.fullmatch(name))
    if _BOLD.search(name) or flags & _FORCE_BOLD or is_heavy:
        return BOLD, italic, mono, symbol
    return bool(_MEDIUM.search(name)) - bool(_LIGHT.search(name)), italic, mono, symbol
