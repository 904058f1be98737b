"""The lines that a page draws, as far as they may be a table's."""

import ctypes
from collections.abc import Iterator
from functools import partial
from itertools import islice, pairwise
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from cenote_pipeline.readers.layout.page import Box, around
from cenote_pipeline.readers.pdf.frames import Frame

Point = tuple[float, float]
_THICKEST_RULE = 3.0
_MOST_PATHS, _MOST_SEGMENTS = 5000, 1000  # More make a drawing, and would be slow to look at.
_DEEPEST_GROUP = 8


def rules_and_shade_edges(page: pdfium.PdfPage, frame: Frame) -> tuple[list[Box], list[Box]]:
    """Level and upright lines: those drawn as such, and the edges of shaded areas."""
    rules: list[Box] = []
    edges: list[Box] = []
    for path, matrix in islice(_paths(_objects(page), pdfium.PdfMatrix(), 0), _MOST_PATHS):
        is_stroked, is_filled, is_white = _paint(path)
        for outline in _outlines(path, matrix) if is_stroked or is_filled else []:
            corners = [frame.point(*corner) for corner in outline]
            sides = [
                Box(min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))
                for (x1, y1), (x2, y2) in pairwise([*corners, corners[0]])
            ]
            box = Box(*around(sides))
            if min(box.width, box.bottom - box.top) <= _THICKEST_RULE:
                rules.append(box)
            elif is_stroked or not is_white:
                straight = [side for side in sides if min(side.width, side.bottom - side.top) < 1]
                (rules if is_stroked else edges).extend(straight)
    return _joined(rules), _joined(edges)


def has_pictures(page: pdfium.PdfPage) -> bool:
    return raw.FPDF_PAGEOBJ_IMAGE in map(raw.FPDFPageObj_GetType, _objects(page))


def _objects(page: pdfium.PdfPage) -> Iterator[Any]:
    return map(partial(raw.FPDFPage_GetObject, page.raw), range(raw.FPDFPage_CountObjects(page)))


def _paths(
    objects: Iterator[Any], outer: pdfium.PdfMatrix, depth: int
) -> Iterator[tuple[Any, pdfium.PdfMatrix]]:
    """Each path, also within groups, with the matrix that puts it on the page."""
    own = raw.FS_MATRIX()
    for drawn in objects:
        kind = raw.FPDFPageObj_GetType(drawn)
        if kind not in (raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_FORM):
            continue
        raw.FPDFPageObj_GetMatrix(drawn, own)
        matrix = pdfium.PdfMatrix.from_raw(own).multiply(outer)
        if kind == raw.FPDF_PAGEOBJ_PATH:
            yield drawn, matrix
        elif depth < _DEEPEST_GROUP:
            count = raw.FPDFFormObj_CountObjects(drawn)
            members = (raw.FPDFFormObj_GetObject(drawn, i) for i in range(count))
            yield from _paths(members, matrix, depth + 1)


def _paint(path: Any) -> tuple[bool, bool, bool]:
    """Whether the path is stroked, whether it is filled, and whether that is in white."""
    fill, stroke, color = ctypes.c_int(), ctypes.c_int(), [ctypes.c_uint() for _ in "rgba"]
    raw.FPDFPath_GetDrawMode(path, fill, stroke)
    raw.FPDFPageObj_GetFillColor(path, *color)
    is_filled, is_white = bool(fill.value and color[3].value), all(c.value == 255 for c in color)
    is_stroked = bool(stroke.value and raw.FPDFPageObj_GetStrokeColor(path, *color) and color[3])
    return is_stroked, is_filled, is_white


def _outlines(path: Any, matrix: pdfium.PdfMatrix) -> list[list[Point]]:
    """The corners of each separate stroke of the pen; none for a path with curves."""
    outlines: list[list[Point]] = []
    x, y = ctypes.c_float(), ctypes.c_float()
    count = raw.FPDFPath_CountSegments(path)
    for index in range(count if count <= _MOST_SEGMENTS else 0):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_BEZIERTO:
            return []
        if kind == raw.FPDF_SEGMENT_MOVETO or not outlines:
            outlines.append([])
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        outlines[-1].append(matrix.on_point(x.value, y.value))
    return outlines


def _joined(rules: list[Box]) -> list[Box]:
    """Whole lines from the strokes that word processors draw cell by cell."""
    across = [rule for rule in rules if rule.width > rule.bottom - rule.top]
    down = [_mirrored(rule) for rule in rules if rule.width < rule.bottom - rule.top]
    return [*_joined_across(across), *map(_mirrored, _joined_across(down))]


def _mirrored(box: Box) -> Box:
    return Box(box.top, box.left, box.bottom, box.right)


def _joined_across(rules: list[Box]) -> list[Box]:
    levels: list[list[Box]] = []
    for rule in sorted(rules, key=lambda rule: rule.y):
        if not levels or rule.y - levels[-1][0].y > 1.5:
            levels.append([])
        levels[-1].append(rule)
    joined: list[Box] = []
    for level in levels:
        y = level[0].y
        for rule in sorted(level, key=lambda rule: rule.left):
            if joined and joined[-1].top == y and rule.left <= joined[-1].right + 2:
                joined[-1].right = max(joined[-1].right, rule.right)
            else:
                joined.append(Box(rule.left, y, rule.right, y))
    return [rule for rule in joined if rule.width > 6]
