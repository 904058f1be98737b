"""Which of several boundaries of one rank is the best place for a cut.

It is the one where the vocabulary shifts: the fewest words come back on its other side. All sums
are of whole numbers, so that every machine finds the same.
"""

from collections.abc import Sequence
from zlib import crc32

import numpy as np

_SHORTEST_WORD = 5
"""Shorter words are mostly grammar, in any language, and say nothing of the topic."""
_STEM = 6
_TIE_TEXT = 48

# One byte for each letter or digit of the alphabetic scripts, and 0 for any other character.
_LETTERS = np.array(
    [ord(chr(code).lower()) if chr(code).isalnum() else 0 for code in range(128)]
    + [0] * 64
    + [code & 0x7F | 0x80 for code in range(0xC0, 0x2000)]
    + [0],
    np.uint8,
)
_ASCII_LETTERS = _LETTERS[:256].tobytes()
_SPREAD = np.uint64(0x9E3779B97F4A7C15 << 8 * (8 - _STEM) & 2**64 - 1)
"""Multiplying by it drops the bytes past the stem and stirs the others into the upper half."""
_UPPER_HALF = np.uint64(0xFFFFFFFF_00000000)


class CutScores:
    """The score of each offset in `text[start:end]`.

    A word that comes back after more than `reach` others no longer ties two passages together,
    so a score depends only on the text nearby.
    """

    def __init__(self, text: str, start: int, end: int, reach: int) -> None:
        # The nearest repeat outweighs the whole range of the hash two and a half times.
        self._text, self._unit = text, 2**32 * 5 // (2 * reach)
        letters = _letters(f" {text[start:end]}        ")
        words = _word_starts(letters)
        eights = np.ndarray(len(letters) - 8, "<u8", letters, 1, (1,))
        self._words, self._crossing = (
            words + start,
            _repeats_across(eights[words], reach),
        )

    def at(self, offsets: Sequence[int]) -> list[int]:
        """Higher is better. A hash of the text that follows settles near ties."""
        text, crossing = (
            self._text,
            self._crossing[self._words.searchsorted(offsets)].tolist(),
        )
        return [
            crc32(text[at : at + _TIE_TEXT].encode("utf-8", "replace")) - weight * self._unit
            for at, weight in zip(offsets, crossing, strict=True)
        ]


def _letters(text: str) -> np.ndarray:
    if text.isascii():
        return np.frombuffer(text.encode().translate(_ASCII_LETTERS), np.uint8)
    codes = np.frombuffer(text.encode("utf-32-le", "replace"), "<u4")
    return _LETTERS.take(codes, mode="clip")


def _word_starts(letters: np.ndarray) -> np.ndarray:
    """Offsets in the text, which is `letters` without the one blank in front."""
    is_letter = letters != 0
    begins = is_letter[1:-7] > is_letter[:-8]
    for place in range(1, _SHORTEST_WORD):
        begins &= is_letter[1 + place : place - 7]
    return np.flatnonzero(begins)


def _repeats_across(words: np.ndarray, reach: int) -> np.ndarray:
    """Before each word, and after the last: the repeats that span the place, by their nearness."""
    # With the stem above the word's number, sorting puts each word next to its next repeat.
    keys = words * _SPREAD & _UPPER_HALF | np.arange(len(words), dtype=np.uint64)
    keys.sort()
    gaps = keys[1:] - keys[:-1]
    near = (gaps < reach).nonzero()[0]
    first = (keys[near] & ~_UPPER_HALF).view(np.int64) + 1
    distance = gaps[near].view(np.int64)
    steps = np.zeros(len(words) + 1, np.int64)
    steps[first] = reach - distance
    steps[first + distance] -= reach - distance
    return steps.cumsum()
