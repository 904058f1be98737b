"""The numbers of headings: "4.2", "Item 7A", "PART II", "Annex B"."""

import re
from functools import lru_cache
from typing import NamedTuple

SECTION_NUMBER = re.compile(
    r"((?:\d{1,2}(?:(?:\.\d{1,3})+\.[A-Z])?|[A-Z](?=\.)|[IVX]{1,5}(?=\.))(?:\.\d{1,3})*)"
    r"\.? +[^\d\s]"
)
_TIERS = (
    "appendix annex exhibit schedule attachment anhang anlage annexe anexo allegato приложение",
    "part teil partie parte часть",
    "chapter kapitel chapitre capítulo capitolo глава",
    "article item artikel artículo articolo статья §",
    "section note clause abschnitt",
)
"""The words for divisions, from those that hold the others to those that hold none."""
_TIER_OF = {word: tier for tier, words in enumerate(_TIERS) for word in words.split()}
_SPELLED = (
    "ONE TWO THREE FOUR FIVE SIX SEVEN EIGHT NINE TEN ELEVEN TWELVE THIRTEEN FOURTEEN FIFTEEN"
)
_VALUES = {word: value for value, word in enumerate(_SPELLED.split(), 1)}
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50}
_NUMERAL = r"\d{1,4}(?:\.\d{1,3})*[A-Z]?|[IVXL]{1,7}|[A-Z](?:\.\d{1,3})*"
DIVISION = re.compile(
    rf"(?i:({'|'.join(_TIER_OF)}))(?: |(?=\d))({_NUMERAL}|(?i:{'|'.join(_VALUES)}))"
    r"(?:[.:]?$|[.:](?!\d)| ?[-–—](?!\d)| (?=[^a-z(]))"
)


class Number(NamedTuple):
    """`series` is the word before the number, or else "1", "I" or "A" for the kind of numeral."""

    series: str
    parts: tuple[int, ...]
    letter: str = ""

    @property
    def is_worded(self) -> bool:
        return self.series in _TIER_OF

    @property
    def is_attachment(self) -> bool:
        return _TIER_OF.get(self.series) == 0

    @property
    def tier(self) -> int:
        return _TIER_OF.get(self.series, len(_TIERS) - 1)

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
        letter = match[2][-1] if match[2][0].isdigit() and match[2][-1].isalpha() else ""
        return Number(match[1].lower(), _parts(match[2]), letter)
    if match := SECTION_NUMBER.match(text):
        first = match[1][0]
        return Number("1" if first.isdigit() else "I" if first in "IVX" else "A", _parts(match[1]))
    return None


def _parts(number: str) -> tuple[int, ...]:
    return tuple(map(_value, number.upper().split(".")))


def _value(numeral: str) -> int:
    if digits := re.match(r"\d+", numeral):
        return int(digits[0])
    if set(numeral) <= _ROMAN.keys():
        values = [_ROMAN[letter] for letter in numeral]
        return sum(-a if a < b else a for a, b in zip(values, [*values[1:], 0], strict=True))
    return _VALUES.get(numeral) or ord(numeral[0]) - ord("A") + 1
