"""The numbers of headings and lists: "4.2", "Item 7A", "PART II", "Anlage 2", "第二章"."""

import re
from functools import lru_cache
from typing import NamedTuple

SECTION_NUMBER = re.compile(
    r"((?:\d{1,2}(?:(?:\.\d{1,3})+\.[A-Z])?|[A-Z](?=\.)|[IVX]{1,5}(?=\.))(?:\.\d{1,3})*)"
    r"\.? +[^\d\s]"
)
DIVISIONS = {
    "appendix": "appendix annex exhibit schedule attachment enclosure anhang anlage annexe anexo"
    " allegato bijlage приложение",
    "book": "book volume",
    "part": "part teil partie parte часть 編 编",
    "title": "title titre título",
    "chapter": "chapter kapitel chapitre capítulo capitolo глава 章",
    "article": "article item artikel artículo articolo статья § 条 條",
    "section": "section note clause abschnitt sección раздел 節 节",
}
"""The words for each kind of division, from those that hold the others to those that hold none."""
KIND_OF = {word: kind for kind, words in DIVISIONS.items() for word in words.split()}
HAN_DIGITS = "〇一二三四五六七八九"
_WORDS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_SPELLED = f"{_WORDS} sixteen seventeen eighteen nineteen twenty".split()
SPELLED = rf"(?i:{'|'.join(_SPELLED)})\b"
_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)
LABEL = (
    rf"(?:(?P<word>(?i:{'|'.join(KIND_OF)}))(?:\s+|(?=\d))(?P<numeral>{SPELLED}"
    r"|\d{1,4}(?:\.\d{1,3})*[A-Za-z]?|[IVXLC]{1,7}|[A-Z](?:\.\d{1,3})*)"
    rf"|第(?P<count>[\d{HAN_DIGITS}十百]{{1,6}})(?P<sign>[編编章節节条條]))"
)
DIVISION = re.compile(LABEL + r"(?(sign)(?:\s|$)|(?:[.:]?$|[.:](?!\d)| ?[-–—](?!\d)| (?=[^a-z(])))")


class Number(NamedTuple):
    """`series` is the word before the number, or else "1", "I" or "A" for the kind of numeral."""

    series: str
    parts: tuple[int, ...]
    letter: str = ""

    @property
    def is_worded(self) -> bool:
        return self.series in KIND_OF

    @property
    def is_attachment(self) -> bool:
        return KIND_OF.get(self.series) == "appendix"

    @property
    def tier(self) -> int:
        return list(DIVISIONS).index(KIND_OF.get(self.series, "section"))

    def follows(self, other: "Number") -> bool:
        """Whether it comes next in the other's series. "7A" follows "7", and one may be missed."""
        is_sibling = (self.series, self.parts[:-1]) == (other.series, other.parts[:-1])
        step = self.parts[-1] - other.parts[-1]
        return is_sibling and (step in (1, 2) or (step == 0 and self.letter > other.letter))

    def extends(self, other: "Number") -> bool:
        """Whether it numbers a part of the other: "4.2" of "4" or of "Chapter 4"."""
        return len(self.parts) > len(other.parts) and self.parts[: len(other.parts)] == other.parts


@lru_cache(maxsize=1024)
def number_of(text: str) -> Number | None:
    if match := DIVISION.match(text):
        word, numeral = match["word"] or match["sign"], match["numeral"] or match["count"]
        letter = numeral[-1] if numeral[0].isdigit() and numeral[-1].isalpha() else ""
        return Number(word.lower(), parts_of(numeral), letter)
    if match := SECTION_NUMBER.match(text):
        first = match[1][0]
        return Number(
            "1" if first.isdigit() else "I" if first in "IVX" else "A", parts_of(match[1])
        )
    return None


def parts_of(number: str) -> tuple[int, ...]:
    return tuple(map(_value, number.lower().split(".")))


def roman(number: int) -> str:
    """A positive number in lower-case Roman numerals."""
    text = ""
    for value, letters in _ROMAN:
        times, number = divmod(number, value)
        text += letters * times
    return text


_VALUES = {w: n for words in (_SPELLED, map(roman, range(1, 100))) for n, w in enumerate(words, 1)}


def _value(numeral: str) -> int:
    if digits := re.match(r"\d+", numeral):
        return int(digits[0])
    if numeral.isascii():
        return _VALUES.get(numeral) or ord(numeral[0]) - ord("a") + 1
    tens, ten, ones = numeral.rpartition("十")
    return 10 * _value(tens or "1") * len(ten) + max(0, HAN_DIGITS.find(ones[-1:]))
