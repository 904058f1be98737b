"""What every format shares about text that its author hid: when it is unseen, and its record."""

from collections.abc import Sequence

RECORD = "Hidden "  # How each record starts: of a text, a sheet, a slide and so on.
FAINTEST = 10  # shades of 255 by which text must differ from its ground to be seen
DARK = 52  # shades of 255; the near-black of many a template is not read on black


def is_alike(ink: Sequence[int], ground: Sequence[int]) -> bool:
    """Whether letters are lost on their ground. Each colour is red, green and blue, up to 255."""
    pairs = list(zip(ink[:3], ground[:3], strict=True))
    return all(abs(a - b) <= FAINTEST for a, b in pairs) or max(map(max, pairs)) <= DARK


def record_of(text: str) -> str:
    """Only how much there was, since `rejections` has the same readers as `chunks`."""
    words = len(text.split())
    return f"{RECORD}text: {words} word{'s' * (words > 1)}" if words else ""
