"""Where a slice of a document's text stands on its pages, in a few boxes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from msgspec.structs import astuple

from cenote_pipeline.document.model import PAGE_STEPS, Document, PageBox, Spot
from cenote_pipeline.document.spans import meeting

_Sides = tuple[int, int, int, int]
"""Left, top, right and bottom."""
_START = attrgetter("start")
_SLACK = 2
"""Characters. Letters differ in width, so the place of one inside a line is an estimate."""
_FRINGE = 0.3
"""Of a line's height. Lines are set so close that their boxes overlap by this much."""


class Boxes:
    """Lines become one box as long as that takes in no other text."""

    def __init__(self, document: Document) -> None:
        self._spots, self._headers = document.spots, document.header_spots
        self._on_page: defaultdict[int, list[Spot]] = defaultdict(list)
        for spot in (*document.spots, *document.header_spots):
            self._on_page[spot.page].append(spot)

    def of(self, start: int, end: int) -> tuple[PageBox, ...]:
        """In reading order. There are none if a step has changed any of this text."""
        spots = meeting(self._spots, start, end)
        if not all(spot.page for spot in spots):
            return ()
        if headers := meeting(self._headers, start, end):  # Their words are the rows' labels.
            spots = sorted([*headers, *spots], key=_START)
        return tuple(
            PageBox(page, *(side / PAGE_STEPS for side in sides))
            for page, own in groupby(spots, attrgetter("page"))
            for sides in _merged(
                [_part(spot, start, end, _SLACK) for spot in own],
                list(_others(self._on_page[page], start, end)),
            )
        )


def _others(spots: Sequence[Spot], start: int, end: int) -> Iterator[_Sides]:
    """The text before and after the slice."""
    for spot in spots:
        if spot.end <= start or end <= spot.start:
            yield spot.left, spot.top, spot.right, spot.bottom
        elif spot.begins_at is not None:
            if spot.start < start - 2 * _SLACK:
                yield _part(spot, spot.start, start - _SLACK)
            if end + 2 * _SLACK < spot.end:
                yield _part(spot, end + _SLACK, spot.end)


def _part(spot: Spot, start: int, end: int, slack: int = 0) -> _Sides:
    """As much of the line as lies in the slice."""
    if spot.begins_at is None or (start <= spot.start and spot.end <= end):
        return spot.left, spot.top, spot.right, spot.bottom
    sides = list(astuple(spot)[3:7])
    first, last = spot.begins_at, (spot.begins_at + 2) % 4
    origin, letter = sides[first], (sides[last] - sides[first]) / (spot.end - spot.start)
    sides[first] = round(origin + letter * (max(start - slack, spot.start) - spot.start))
    sides[last] = round(origin + letter * (min(end + slack, spot.end) - spot.start))
    return sides[0], sides[1], sides[2], sides[3]


def _merged(lines: list[_Sides], others: list[_Sides]) -> Iterator[_Sides]:
    whole, box = _around(*lines), lines[0]
    near = [_core(other) for other in others if _meet(other, whole)]
    if not (near := [other for other in near if _meet(other, whole)]):
        yield whole
        return
    for line in lines[1:]:
        both = _around(box, line)
        # A stamp that lies across the lines is no reason to keep them apart.
        if any(_meet(x, both) and not (_meet(x, box) and _meet(x, line)) for x in near):
            yield box
            both = line
        box = both
    yield box


def _around(*boxes: _Sides) -> _Sides:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def _core(box: _Sides) -> _Sides:
    left, top, right, bottom = box
    fringe = round(_FRINGE * min(right - left, bottom - top))
    return left + fringe, top + fringe, right - fringe, bottom - fringe


def _meet(a: _Sides, b: _Sides) -> bool:
    return a[1] < b[3] and b[1] < a[3] and a[0] < b[2] and b[0] < a[2]
