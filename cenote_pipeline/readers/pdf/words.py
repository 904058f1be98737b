"""The words that a page draws, each with its place and its type."""

import ctypes
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from cenote_pipeline.readers.layout.scripts import UNSPACED
from cenote_pipeline.readers.pdf.fonts import Type, Types
from cenote_pipeline.readers.pdf.frames import Frame

# PDFium marks a hyphen at the end of a line, and puts no break after it.
_HYPHEN_MARKS = "\x02\ufffe"
_BLANKS = " \t\r\n\xa0\x00\u2002-\u200b\u3000"
_WORD = re.compile(rf"\.(?: \.){{3,}}|[^{_BLANKS}{_HYPHEN_MARKS}]+-?[{_HYPHEN_MARKS}]?")


class Word(NamedTuple):
    """A word, or as much of it as is in one type. `spaced` says that a space comes before it."""

    text: str
    left: float
    right: float
    baseline: float
    type: Type
    spaced: bool


def read_words(page: pdfium.PdfPage) -> list[Word]:
    """The words within the page's edges, in the order in which they are drawn."""
    with closing(page.get_textpage()) as text:
        return _with_true_sizes(list(_Reader(page, text).words()))


class _Reader:
    """Asks PDFium only about the two ends of each word, since each question takes time."""

    def __init__(self, page: pdfium.PdfPage, text: pdfium.PdfTextPage) -> None:
        self._page, self._text = page.get_bbox(), text.raw
        self._letters, self._types = _letters(text), Types(text)
        self._frames: dict[int, Frame] = {}
        self._x, self._y, self._box = ctypes.c_double(), ctypes.c_double(), raw.FS_RECTF()

    def words(self) -> Iterator[Word]:
        for match in _WORD.finditer(self._letters):
            yield from self._words_in(*match.span())

    def _words_in(self, start: int, end: int) -> list[Word]:
        kind, text = self._types.at(start), self._letters[start:end]
        frame = self._frames.get(kind.angle) or self._frame(kind.angle)
        raw.FPDFText_GetCharOrigin(self._text, start, self._x, self._y)
        raw.FPDFText_GetLooseCharBox(self._text, end - 1, self._box)
        left, baseline = frame.point(self._x.value, self._y.value)
        right, middle, height = frame.end(self._box)
        size = kind.size if 2 * kind.size > height else height / 2
        if end - start > 1:
            is_level = -size < middle - baseline < size
            if not is_level and self._runs_down(start, end, kind):
                return [self._downward_word(start, end, kind)]
            is_whole = is_level and 0 < right - left < 1.5 * size * (end - start)
            # Type changes at a digit or a sign, such as a footnote's mark; seldom between letters.
            if not is_whole or (not text.isalpha() and self._types.at(end - 1) != kind):
                half = (start + end) // 2
                return self._words_in(start, half) + self._words_in(half, end)
        if not (right >= 0 and left <= frame.width and 0 <= baseline <= frame.height + size):
            return []
        if text[-1] in _HYPHEN_MARKS:
            text = text[:-1] + "-"
        spaced = self._letters[start - 1] in " \xa0"
        return [Word(text, left, right if right > left else left, baseline, kind, spaced)]

    def _runs_down(self, start: int, end: int, kind: Type) -> bool:
        """Whether the letters just measured stand one under the other, as Japanese ones may."""
        drop = (self._y.value - self._box.bottom) / (kind.size * (end - start))
        is_under = self._box.left - 1 <= self._x.value <= self._box.right
        return is_under and 0.4 < drop < 1.3 and bool(UNSPACED.search(self._letters, start, end))

    def _downward_word(self, start: int, end: int, kind: Type) -> Word:
        frame = self._frame(270)
        left, baseline = frame.point(self._x.value, self._y.value + kind.size)
        right, _ = frame.point(self._x.value, self._box.bottom)
        return Word(
            self._letters[start:end], left, right, baseline, kind._replace(angle=270), False
        )

    def _frame(self, angle: int) -> Frame:
        return self._frames.setdefault(angle, Frame(self._page, angle))


def _letters(text: pdfium.PdfTextPage) -> str:
    """One character for each of PDFium's indexes, even if that is half of a surrogate pair."""
    count = text.count_chars()
    buffer = (ctypes.c_ushort * (2 * count + 1))()
    written = raw.FPDFText_GetText(text.raw, 0, count, buffer) - 1
    letters = bytes(buffer)[: 2 * max(0, written)].decode("utf-16-le", "surrogatepass")
    if len(letters) == count:
        return letters
    codes = (raw.FPDFText_GetUnicode(text.raw, index) for index in range(count))
    return "".join(chr(code) if code < 0x110000 else "\ufffd" for code in codes)


def _with_true_sizes(words: list[Word]) -> list[Word]:
    """Bitmap fonts state no usable size, so theirs follows from the width of their letters."""
    widths: defaultdict[Type, list[float]] = defaultdict(list)
    for word in words:
        if word.type.size < 2:
            widths[word.type].append((word.right - word.left) / len(word.text))
    if not widths:
        return words
    true = {
        kind: kind._replace(size=max(1, round(2 * sum(each) / len(each))))
        for kind, each in widths.items()
    }
    return [word._replace(type=true.get(word.type, word.type)) for word in words]
