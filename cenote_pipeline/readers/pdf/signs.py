"""Check boxes and bullets that are only drawn become the signs that a typed page would have."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from pypdfium2 import raw

from cenote_pipeline.readers.layout.page import Box, Line
from cenote_pipeline.readers.layout.paragraphs import split_marker
from cenote_pipeline.readers.pdf.frames import Frame
from cenote_pipeline.readers.pdf.objects import Shape, points_of, segment_kinds

_SMALLEST, _LARGEST = 1.5, 30  # points
_MOST_SIGNS = 1500  # More make a chart.
_SQUARE = 0.85  # the shorter side, of the longer
_ROUNDISH = 0.55
# Lengths in ems of the text beside the sign.
_SMALLEST_BULLET, _SMALLEST_BOX, _LARGEST_BULLET, _LARGEST_BOX = 0.15, 0.62, 0.8, 2.2
_BULLET_REACH, _LABEL_REACH = 2.2, 3
# Lengths as parts of a box's side.
_CORNER = 0.3
_SMALLEST_MARK, _LARGEST_MARK, _AS_LARGE = 0.25, 1.9, 0.8
_MOST_SEGMENTS = 48  # of a box with round corners, drawn inside and outside
_LIGHT = 225  # shades of 255
_TICKS = frozenset("xX×✓✔✗✘●■\uf0fc\uf0fb")


class _Drawn(NamedTuple):
    box: Box
    shape: Shape


def with_drawn_signs(
    pieces: list[Line], shapes: list[Shape], frame: Frame
) -> tuple[list[Line], list[Box]]:
    """The pieces with `☒`, `☐` and `•` among them, and the places of those signs."""
    small = [_Drawn(frame.box(shape.sides), shape) for shape in shapes if _is_small(shape)]
    if not small or len(small) > _MOST_SIGNS:
        return pieces, []
    rows = _Rows(pieces)
    used: set[int] = set()
    signs, places, ticks = [], [], set[Line]()
    for box, shape in sorted(small, key=lambda drawn: -drawn.box.width):
        if shape.address in used or not (beside := rows.level_with(box)):
            continue
        inside = [other for other in small if other.shape is not shape and box.holds(other.box)]
        if sign := _check_box(_Drawn(box, shape), inside, beside, small):
            ticks.update(piece for piece in beside if box.holds(piece))
        else:
            sign = _bullet(box, beside)
        if sign:
            signs.append(sign)
            places.append(Box(box.left - 1, box.top - 1, box.right + 1, box.bottom + 1))
            used.update((shape.address, *(other.shape.address for other in inside)))
    kept = [piece for piece in pieces if piece not in ticks]
    return [*kept, *_without_rings(signs)], places


class _Rows:
    def __init__(self, pieces: Sequence[Line]) -> None:
        self._pieces = sorted(pieces, key=attrgetter("y"))
        self._levels = [piece.y for piece in self._pieces]

    def level_with(self, box: Box) -> list[Line]:
        first = bisect_left(self._levels, box.y - _LARGEST / 2)
        near = self._pieces[first : bisect_right(self._levels, box.y + _LARGEST / 2)]
        return [piece for piece in near if abs(piece.y - box.y) < piece.size / 2]


def _is_small(shape: Shape) -> bool:
    left, bottom, right, top = shape.sides
    return _SMALLEST < top - bottom < _LARGEST and _SMALLEST < right - left < _LARGEST


def _squareness(box: Box) -> float:
    return min(box.width, box.bottom - box.top) / max(box.width, box.bottom - box.top)


def _check_box(
    drawn: _Drawn, inside: list[_Drawn], beside: list[Line], small: list[_Drawn]
) -> Line | None:
    """A square or a ring beside some words. A ring gets `○` or `◉` for now."""
    box = drawn.box
    label = min(beside, key=lambda piece: _distance(box, piece))
    if _squareness(box) < _SQUARE or not _SMALLEST_BOX < box.width / label.size < _LARGEST_BOX:
        return None
    written = [
        piece for piece in beside if piece.left < box.right - 1 and piece.right > box.left + 1
    ]
    if len(written) == len(beside) or any(piece.text not in _TICKS for piece in written):
        return None
    if not (form := _form(drawn)) or _has_neighbour(box, small):
        return None
    is_marked = bool(written) or any(_is_mark(other, box) for other in inside)
    # A coloured square is a key to a chart, unless it has a tick on it.
    if not is_marked and not all(_is_hollow(d.shape) for d in (drawn, *inside)):
        return None
    if not is_marked and not any(
        d.shape.is_stroked or not _is_light(d.shape) for d in (drawn, *inside)
    ):
        return None
    return _sign(form[is_marked], box, label)


def _distance(box: Box, piece: Line) -> float:
    return (
        max(piece.left - box.right, box.left - piece.right)
        if piece.text not in _TICKS
        else _LARGEST**2
    )


def _form(drawn: _Drawn) -> str:
    """The signs for empty and marked, if it is a square, with round corners or not, or a ring."""
    if not 4 <= drawn.shape.segments <= _MOST_SEGMENTS:
        return ""
    left, bottom, right, top = drawn.shape.sides
    x, y, half = (left + right) / 2, (bottom + top) / 2, (right - left) / 2
    points = [((a - x) / half, (b - y) / half) for a, b in points_of(drawn.shape, _MOST_SEGMENTS)]
    if any(max(abs(a), abs(b)) < 1 - 1.5 * _CORNER for a, b in points):
        return ""
    corners = {(a > 0, b > 0) for a, b in points if min(abs(a), abs(b)) > 1 - 1.3 * _CORNER}
    kinds = segment_kinds(drawn.shape, _MOST_SEGMENTS)
    if kinds.count(raw.FPDF_SEGMENT_LINETO) >= 3 and len(corners) == 4:
        return "☐☒"
    return "○◉" if kinds.count(raw.FPDF_SEGMENT_BEZIERTO) >= 12 else ""


def _has_neighbour(box: Box, small: list[_Drawn]) -> bool:
    """Whether it is one of a row of cells, as for the letters of a name."""
    return any(
        abs(other.width - box.width) < 1
        and _squareness(other) >= _SQUARE
        and box.width / 2 < abs(other.x - box.x) + abs(other.y - box.y) < box.width + 1
        and abs(other.y - box.y) < 1
        for other, _ in small
    )


def _is_mark(other: _Drawn, box: Box) -> bool:
    """Whether it is a cross, a tick or a dot, and not the box's own ground or second outline."""
    share = max(other.box.width, other.box.bottom - other.box.top) / box.width
    if share > _AS_LARGE and _squareness(other.box) >= _SQUARE and _form(other):
        return False
    return _SMALLEST_MARK < share < _LARGEST_MARK


def _is_light(shape: Shape) -> bool:
    return shape.fill is not None and min(shape.fill[:3]) >= _LIGHT


def _is_hollow(shape: Shape) -> bool:
    """A frame may also be filled between two outlines."""
    outlines = segment_kinds(shape, _MOST_SEGMENTS).count(raw.FPDF_SEGMENT_MOVETO)
    return shape.segments > 0 and (shape.fill is None or _is_light(shape) or outlines == 2)


def _without_rings(signs: list[Line]) -> list[Line]:
    """Rings are choices only where some are marked and some are not. Else they are ornaments."""
    if {"○", "◉"} <= {sign.text for sign in signs}:
        for sign in signs:
            sign.text = {"○": "☐", "◉": "☒"}.get(sign.text, sign.text)
    return [sign for sign in signs if sign.text not in "○◉"]


def _bullet(box: Box, beside: list[Line]) -> Line | None:
    """A dot, a square or an arrow that opens a line."""
    after = [piece for piece in beside if piece.left >= box.right]
    item = min(after, key=attrgetter("left"), default=None)
    if item is None or _squareness(box) < _ROUNDISH or split_marker(f"{item.text} x")[0] == "-":
        return None
    reach = _BULLET_REACH * item.size
    is_first = not any(p.left < box.right and p.right > box.left - reach for p in beside)
    fits = _SMALLEST_BULLET < box.width / item.size < _LARGEST_BULLET
    is_worded = any(map(str.isalpha, item.text))
    is_near = 0.1 * item.size < item.left - box.right < reach
    return _sign("•", box, item) if is_first and fits and is_near and is_worded else None


def _sign(text: str, box: Box, beside: Line) -> Line:
    return Line(
        box.left, beside.top, box.right, beside.bottom, text, beside.size, color=beside.color
    )
