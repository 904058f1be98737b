"""Which of several boundaries of one rank is the best place for a cut."""

from collections.abc import Sequence
from zlib import crc32


def merits(text: str, offsets: Sequence[int]) -> list[int]:
    """A number for each offset that depends only on the text around it; higher is better."""
    return [crc32(text[at : at + 48].encode(errors="replace")) for at in offsets]
