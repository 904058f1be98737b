"""The exponent in a unit such as m² or km³, which Tesseract reads as `?`, `7` or `*`."""

import re
from collections.abc import Iterable

import numpy as np
from PIL import Image

from cenote_pipeline.readers.layout.page import Line

# Only after a unit of length: a footnote's mark after a figure must not become a digit of it.
_UNIT = re.compile(r"""(?<![^\W\d])(?:[kcdm]?m|ft)[?*°”"'’\d](?!\w)""")
_RAISED = 0.25  # in ems, from the foot of the word to that of an exponent
_SHORTEST = 0.3  # in ems: an apostrophe or a degree sign is shorter


def lower_exponents(image: Image.Image, dpi: float, words: Iterable[Line]) -> None:
    """Stretch each such sign down to the line, in the picture itself."""
    scale = dpi / 72
    for word in words:
        if _UNIT.search(word.text):
            sides = word.left, word.top - word.size / 4, word.right, word.bottom
            left, top, right, bottom = (round(side * scale) for side in sides)
            crop = image.crop((left, max(0, top), right + 1, min(bottom, image.height)))
            image.paste(_lowered(crop, word.size * scale), (left, max(0, top)))


def _lowered(word: Image.Image, size: float) -> Image.Image:
    pixels = np.array(word)
    if not pixels.size:
        return word
    ink = pixels < (int(pixels.min()) + int(pixels.max())) / 2
    ends = np.flatnonzero(np.diff(ink.any(axis=0), prepend=False, append=False))
    foot = None
    for start, end in ends.reshape(-1, 2).tolist():
        rows = np.flatnonzero(ink[:, start:end].any(axis=1))
        top, bottom = int(rows[0]), int(rows[-1])
        if foot and foot - bottom > _RAISED * size and bottom - top > _SHORTEST * size:
            # A small digit on the line would pass for a small letter.
            sign = Image.fromarray(pixels[top : bottom + 1, start:end])
            pixels[top : foot + 1, start:end] = sign.resize((end - start, foot + 1 - top))
        foot = bottom
    return Image.fromarray(pixels)
