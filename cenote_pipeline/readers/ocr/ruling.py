"""The rules on a scan. They show a table's cells, and Tesseract takes them for letters."""

from functools import reduce

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cenote_pipeline.readers.layout.page import Box

_THICKEST, _SHORTEST = 2.5, 20  # in points. No stroke of a letter is that thin and that long.
_BLUR = 0.4  # in points, on each side of a rule
_CONTRAST = 20  # shades of grey from the paper on both sides

Pixels = NDArray[np.uint8]


def without_rules(image: Image.Image, dpi: float) -> tuple[Image.Image, list[Box]]:
    """The picture with its level and upright lines painted over, and those lines in points."""
    pixels = np.asarray(image)
    clean = pixels.copy()
    across = _paint_over(pixels, clean, dpi / 72)
    down = _paint_over(pixels.T, clean.T, dpi / 72)
    return Image.fromarray(clean), across + [Box(r.top, r.left, r.bottom, r.right) for r in down]


def _paint_over(pixels: Pixels, clean: Pixels, scale: float) -> list[Box]:
    """Find the level lines in `pixels`, and take them out of `clean`."""
    reach, (height, width) = max(1, round(_THICKEST * scale)), pixels.shape
    padded = np.pad(pixels, ((reach, reach), (3 * reach, 3 * reach)), constant_values=255)
    # The paper is looked for diagonally, so that crossing lines and close letters break no rule.
    beside = reduce(np.maximum, (padded[:, x : x + width] for x in range(0, 7 * reach, reach)))
    paper = np.minimum(beside[:height], beside[2 * reach :])
    is_rule = _in_long_runs(np.maximum(paper, pixels) - pixels > _CONTRAST, _SHORTEST * scale)
    is_blurred = is_rule.copy()
    for shift in range(1, 1 + round(_BLUR * scale)):
        is_blurred[shift:] |= is_rule[:-shift]
        is_blurred[:-shift] |= is_rule[shift:]
    clean[is_blurred] = paper[is_blurred]
    rules: list[Box] = []
    for y in np.flatnonzero(is_rule.any(axis=1)).tolist():
        ends = np.flatnonzero(np.diff(is_rule[y], prepend=False, append=False)) / scale
        for left, right in ends.reshape(-1, 2).tolist():
            _add(rules, Box(left, y / scale, right, y / scale))
    return [Box(rule.left, rule.y, rule.right, rule.y) for rule in rules]


def _in_long_runs(marks: NDArray[np.bool_], length: float) -> NDArray[np.bool_]:
    """Shorten every run by doubling steps, which ends the short ones, and lengthen it again."""
    steps, covered = [], 1
    while covered < length:
        steps.append(min(covered, int(length) + 1 - covered))
        covered += steps[-1]
    for step in steps:
        marks[:, :-step] &= marks[:, step:]
        marks[:, -step:] = False
    for step in steps:
        marks[:, step:] |= marks[:, :-step]
    return marks


def _add(rules: list[Box], stroke: Box) -> None:
    """A thick or slanting line has strokes in several rows of pixels."""
    for rule in reversed(rules[-100:]):
        is_met = stroke.left - _THICKEST < rule.right and rule.left < stroke.right + _THICKEST
        if is_met and stroke.top - rule.bottom < 1:
            rule.left, rule.right = min(rule.left, stroke.left), max(rule.right, stroke.right)
            rule.bottom = stroke.bottom
            return
    rules.append(stroke)
