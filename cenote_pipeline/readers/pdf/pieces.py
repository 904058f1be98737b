"""Words that follow each other closely, in one type, become a piece of a line."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator

from cenote_pipeline.readers.layout.page import Line, even_out
from cenote_pipeline.readers.pdf.words import Word

_RAISED = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")
_EXPONENT = re.compile(r"[-−]?\d+")
# TeX draws an accent and then its letter, and its bitmap fonts leave ligatures as control codes.
_ACCENTS = dict(zip("¨´ˆ˜ˇ˘˚¸", "\u0308\u0301\u0302\u0303\u030c\u0306\u030a\u0327", strict=True))
_LIGATURES = dict(
    zip(
        "\x0b\x0c\x0d\x0e\x0f\x1b\x1c\x1d\x1e\x1f",
        ["ff", "fi", "fl", "ffi", "ffl"] * 2,
        strict=True,
    )
)
# Bullets and ticks in the fonts Symbol and Wingdings, which Word gives private codes.
_SIGNS = dict(zip("\uf0b7\uf0a7\uf0d8\uf076\uf0fc\uf0fb\uf0fe\uf0a8", "•▪➢❖✓✗☑☐", strict=True))
_ACCENTED = re.compile(rf"([{''.join(_ACCENTS)}])([aceginoruyzAEIOUCSZı]|(?<=ˇ)s)")
_LIGATURE = re.compile(rf"[{''.join(_LIGATURES)}](?:(?=[a-z])|(?<=[a-z].))")


def in_pieces(words: list[Word]) -> dict[int, list[Line]]:
    """The pieces by their angle. Text that is drawn twice, to look bold, counts once."""
    by_angle: defaultdict[int, dict[object, Line]] = defaultdict(dict)
    hidden = []
    for first, last, text in _runs(words):
        size, bold, italic, mono, color, angle, is_hidden = first.type
        if not (text := text if text.isascii() and text.isprintable() else _mended(text)):
            continue
        box = first.left, first.baseline - 0.85 * size, last.right, first.baseline + 0.25 * size
        piece = Line(*box, text, size, bold, italic, mono, color)
        by_angle[angle][text, round(first.left / 3), round(first.baseline / 3)] = piece
        if is_hidden:
            hidden.append(piece)
    even_out(hidden)
    return {angle: list(pieces.values()) for angle, pieces in by_angle.items()}


def _runs(words: list[Word]) -> Iterator[tuple[Word, Word, str]]:
    """The first and last word of each piece, and its text."""
    if not words:
        return
    first = last = words[0]
    text = first.text
    for word in words[1:]:
        kind = first.type
        gap, rise = (
            (word.left - last.right) / kind.size,
            (first.baseline - word.baseline) / kind.size,
        )
        is_near = -0.7 < gap < (0.7 if kind.mono else 0.5)
        is_raised = 0.2 < rise < 0.7 and word.type.size < kind.size
        if is_near and word.type == kind and -0.3 < rise < 0.3:
            is_spaced = gap > 0.15 or (word.spaced and gap > -0.1)
            text += f" {word.text}" if is_spaced else word.text
        elif is_near and is_raised and _EXPONENT.fullmatch(word.text):
            # Else the mark of a footnote would pass for the last digit of a number.
            text += word.text.translate(_RAISED)
        else:
            yield first, last, text
            first, text = word, word.text
        last = word
    yield first, last, text


def _mended(text: str) -> str:
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")
    text = _SIGNS.get(text[:1], text[:1]) + text[1:]
    text = _ACCENTED.sub(lambda match: match[2].replace("ı", "i") + _ACCENTS[match[1]], text)
    text = _LIGATURE.sub(lambda match: _LIGATURES[match[0]], text)
    return " ".join(unicodedata.normalize("NFC", text).split())
