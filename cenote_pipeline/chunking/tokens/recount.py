"""tiktoken's count of many texts, for which it has to encode each distinct word only once.

tiktoken cuts a text with a pattern and encodes each piece by itself. So the counts of parts do
add up, if the parts end where both built-in patterns always cut. Nothing here knows a token.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

_AT_ONCE = 500
"""Texts. The arrays are many times their size, and one document may have a great many."""
_SLOT_BITS = 19
_WIDTH = 16
"""Bytes. A word up to this long is remembered in a table, as two numbers."""
_PADDING = np.array(
    [np.frombuffer(bytes(n).ljust(_WIDTH, b"\xff"), np.uint64) for n in range(_WIDTH + 1)]
).T.copy()
"""By a word's length, what hides the bytes after it. UTF-8 has no 0xFF."""
_STIR = np.uint64(0x9E3779B97F4A7C15)


class Recounter:
    """Remembers a word in the one slot that its bytes select, so its memory is bounded."""

    def __init__(self, encode: Callable[[str], list[int]]) -> None:
        self._count = lru_cache(2**14)(
            lambda word: len(encode(word.decode(errors="surrogatepass")))
        )
        self._words = np.full((2, 2**_SLOT_BITS), 2**64 - 1, np.uint64)
        self._sizes = np.zeros(2**_SLOT_BITS, np.int64)

    def __call__(self, texts: Sequence[str]) -> list[int]:
        starts = range(0, len(texts), _AT_ONCE)
        return [size for at in starts for size in self._count_all(texts[at : at + _AT_ONCE])]

    def _count_all(self, texts: Sequence[str]) -> list[int]:
        encoded = [text.encode(errors="surrogatepass") for text in texts]
        data = b"\0".join([b"", *encoded, bytes(_WIDTH)])
        ends = np.cumsum([0] + [len(text) + 1 for text in encoded])
        is_cut = _cuts(np.frombuffer(data, np.uint8))
        is_cut[ends] = is_cut[ends + 1] = True
        cuts = np.flatnonzero(is_cut)
        totals = np.concatenate([[0], self._sizes_between(data, cuts).cumsum()])
        first, last = cuts.searchsorted(ends[:-1] + 1), cuts.searchsorted(ends[1:])
        return list((totals[last] - totals[first]).tolist())

    def _sizes_between(self, data: bytes, cuts: np.ndarray) -> np.ndarray:
        starts, lengths = cuts[:-1], np.diff(cuts)
        eights = np.ndarray(len(data) - 7, np.uint64, data, 0, (1,))
        heads = eights[starts] | _PADDING[0].take(lengths, mode="clip")
        tails = eights[starts + 8] | _PADDING[1].take(lengths, mode="clip")
        slots = ((heads * _STIR ^ tails) * _STIR >> np.uint64(64 - _SLOT_BITS)).view(np.int64)
        is_other = (self._words[0].take(slots) != heads) | (self._words[1].take(slots) != tails)
        new = np.flatnonzero(is_other | (lengths > _WIDTH))
        sizes: np.ndarray = self._sizes.take(slots)
        spans = zip(cuts[new].tolist(), cuts[new + 1].tolist(), strict=True)
        sizes[new] = [self._count(data[start:end]) for start, end in spans]
        short = new[lengths[new] <= _WIDTH]
        free, firsts = np.unique(slots[short], return_index=True)
        kept = short[firsts]
        self._words[:, free], self._sizes[free] = (heads[kept], tails[kept]), sizes[kept]
        return sizes


def _cuts(codes: np.ndarray) -> np.ndarray:
    """Whether both patterns cut before each byte of some UTF-8, which starts and ends with a 0."""

    def within(first: str, last: str, of: np.ndarray = codes) -> np.ndarray:
        return np.asarray(of - np.uint8(ord(first)) <= ord(last) - ord(first))

    is_letter, is_digit, is_visible = (
        within("a", "z", codes | 32),
        within("0", "9"),
        within("!", "~"),
    )
    is_space, is_line_end, is_ascii = codes == ord(" "), codes == ord("\n"), codes < 0x80
    is_cut = np.zeros(len(codes), bool)
    is_cut[1:] = (
        # No kind of white space ends in a byte from 0xB0 on.
        (is_visible | (codes >= 0xB0))[:-1] & is_space[1:]
        # o200k_base keeps `'s` with its word, and `/` with the line end before it.
        | is_letter[:-1] & (is_ascii & ~is_letter & (codes != ord("'")))[1:]
        | is_line_end[:-1] & (is_visible & (codes != ord("/")))[1:]
        | is_digit[:-1] & (is_ascii & ~is_digit)[1:]
    )
    # An indentation is a piece, but for its last space, which goes with what follows.
    first, last = np.flatnonzero(np.diff(is_space[:-1] & is_space[1:])).reshape(-1, 2).T + 1
    is_indent = is_line_end[first - 1] & is_visible[last + 1]
    is_cut[first[is_indent]] = is_cut[last[is_indent]] = True
    return is_cut
