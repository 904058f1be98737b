"""The scale of a chart. It lines up as a column does, and would join the rows beside it."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from math import isclose

from cenote_pipeline.readers.layout.page import Line

_TICK = re.compile(r"[$€£]?(-?\d{1,3}(?:,?\d{3})*(?:\.\d+)?) ?%?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_FEWEST_TICKS = 5
_SAME_PITCH = 0.15  # of the distance between two ticks


def axis_labels(pieces: Sequence[Line]) -> set[Line]:
    """Numbers that are drawn in one run, one over the other, and grow upwards in even steps."""
    labels: set[Line] = set()
    ticks = [piece for piece in pieces if _TICK.fullmatch(piece.text)]
    for step, run in groupby(pairwise(ticks), lambda pair: _step(*pair)):
        pairs = list(run)
        if step <= 0 or len(pairs) + 1 < _FEWEST_TICKS:
            continue
        pitches = [abs(a.y - b.y) for a, b in pairs]
        if isclose(min(pitches), max(pitches), rel_tol=_SAME_PITCH):
            labels.update(piece for pair in pairs for piece in pair)
    return labels


def _step(a: Line, b: Line) -> float:
    """By how much the upper number is larger; 0 if the two are no neighbours on a scale."""
    is_stacked = b.rank == a.rank + 1 and a.left < b.right and b.left < a.right
    if not is_stacked or (_YEAR.fullmatch(a.text) and _YEAR.fullmatch(b.text)):
        return 0
    upper, lower = (
        float(_TICK.sub(r"\1", x.text).replace(",", "")) for x in sorted((a, b), key=lambda x: x.y)
    )
    return round(upper - lower, 6)
