"""Words with a line through them, which must not read as if they still held."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

import pypdfium2 as pdfium
from pypdfium2 import raw

from cenote_pipeline.readers.layout.page import Box
from cenote_pipeline.readers.pdf.frames import Frame, sides_of
from cenote_pipeline.readers.pdf.words import Letters, Word

# Distances in ems.
_LOWEST, _HIGHEST = 0.14, 0.46  # above the baseline; underlines and fraction bars lie outside
_OVERHANG = 0.8  # A line that reaches further beyond the words is a rule or part of a chart.
_SLACK = 0.2
_LARGEST_TYPE = 60  # points
_MARK = "~~"


def mark_struck(
    words: list[Word], letters: Letters, lines: list[Box]
) -> tuple[list[Word], set[Box]]:
    """The words, with marks around each struck stretch, and where the strokes are."""
    by_baseline = sorted(words, key=attrgetter("baseline")) if lines else []
    baselines = [word.baseline for word in by_baseline]
    reach = _HIGHEST * min(_LARGEST_TYPE, max((w.type.size for w in by_baseline), default=0))
    struck: set[int] = set()
    spelled: dict[int, list[Word]] = {}
    strokes = set()
    for line in lines:
        y = line.y
        near = by_baseline[bisect_left(baselines, y) : bisect_right(baselines, y + reach)]
        crossed = [w for w in near if _LOWEST < (w.baseline - y) / w.type.size < _HIGHEST]
        crossed = [w for w in crossed if w.left < line.right and line.left < w.right]
        if not crossed or not _fits(line, crossed):
            continue
        strokes.add(Box(line.left, y - 1, line.right, y + 1))
        for word in crossed:
            slack = _SLACK * word.type.size
            if word.left < line.left - slack or word.right > line.right + slack:
                spelled.setdefault(word.start, letters.spelled(word))
            parts = spelled.get(word.start, [word])
            struck.update(p.start for p in parts if line.left < (p.left + p.right) / 2 < line.right)
    if not struck:
        return words, set()
    words = [part for word in words for part in spelled.get(word.start, [word])]
    _mark(words, struck)
    return words, strokes


def struck_by_comments(page: pdfium.PdfPage, frame: Frame) -> Iterator[Box]:
    """The lines that a viewer draws for what was struck out with its own tool."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, corners = raw.FPDFPage_GetAnnot(page, index), raw.FS_QUADPOINTSF()
        is_strike = raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_STRIKEOUT
        for part in range(raw.FPDFAnnot_CountAttachmentPoints(annotation) if is_strike else 0):
            raw.FPDFAnnot_GetAttachmentPoints(annotation, part, corners)
            box = frame.box(sides_of(corners))
            yield Box(box.left, box.y, box.right, box.y)
        raw.FPDFPage_CloseAnnot(annotation)


def _fits(line: Box, crossed: list[Word]) -> bool:
    """Whether the line ends where the words do, and has words along most of its length."""
    overhang = _OVERHANG * crossed[0].type.size
    left, right = min(w.left for w in crossed), max(w.right for w in crossed)
    covered = sum(min(w.right, line.right) - max(w.left, line.left) for w in crossed)
    is_worded = any(letter.isalnum() for word in crossed for letter in word.text)
    ends_there = left - line.left < overhang and line.right - right < overhang
    return is_worded and ends_there and 2 * covered > line.width


def _mark(words: list[Word], struck: set[int]) -> None:
    for baseline, run in groupby(words, lambda w: round(w.baseline) if w.start in struck else None):
        if baseline is not None:
            stretch = list(run)
            if (
                len(stretch) > 1
                and not stretch[0].text[0].isascii()
                and not stretch[0].text[0].isalnum()
            ):
                del stretch[0]  # a bullet
            stretch[0].text = _MARK + stretch[0].text
            stretch[-1].text += _MARK
