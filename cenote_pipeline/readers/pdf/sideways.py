"""Names that are printed sideways over the narrow columns of an upright table."""

from dataclasses import replace

from cenote_pipeline.readers.layout.page import Line
from cenote_pipeline.readers.layout.rows import in_bands
from cenote_pipeline.readers.pdf.frames import Frame

_HALF_WIDTH = 0.4  # in ems, so that two lines of one name are a word's space apart
_FARTHEST_ROW = 3  # in ems, from the foot of a name to the text under it


def stand_ins(turned: list[Line], own: Frame, page: Frame, upright: list[Line]) -> dict[Line, Line]:
    """An upright piece at the foot of each turned one that may be a name, with the turned one."""
    placed: dict[Line, Line] = {}
    for piece in turned:
        ends = [page.point(*own.unturned(x, piece.y)) for x in (piece.left, piece.right)]
        (_, top), (x, foot) = sorted(ends, key=lambda end: end[1])
        half = _HALF_WIDTH * piece.size
        placed[replace(piece, left=x - half, top=top, right=x + half, bottom=foot)] = piece
    found = {}
    for names in in_bands(placed):
        foot, size = max(name.bottom for name in names), names[0].size
        under = [piece for piece in upright if 0 < piece.y - foot < _FARTHEST_ROW * size]
        if len(names) > 1 and len(under) > 1:
            for name in names:
                name.top, name.bottom = foot - name.size, foot
                found[name] = placed[name]
    return found
