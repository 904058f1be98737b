"""Headings that only their numbers reveal, as in "9. Term. This agreement runs for a year."

If they were missed, the heading before them would head their text too.
"""

import re
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import NamedTuple

from cenote_pipeline.document.numbering import Number, number_of
from cenote_pipeline.readers.layout.paragraphs import Paragraph, Passage

_WORD = r"(?:[A-ZÀ-Þ][\w’'/&-]*[,;]?|and|or|of|the|to|for|on|in|by|with|&)"
_RUN_IN = re.compile(
    rf"((?:[^\W\d]+ )?(?:\d+|[IVX]+)\.? +(?=[A-Z])(?:{_WORD} ){{0,8}}{_WORD}[.:])(?: |$)"
)
_LONGEST_DIVISION = 200  # characters
_FEWEST_CLAUSES, _FEWEST_PAGES = 5, 3  # of a series with no other heading; less is a list
_SAME_INDENT = 1.5  # ems


class _Clause(NamedTuple):
    """`title` is how its first line starts, or None where the whole paragraph is the title."""

    page: int
    paragraph: Paragraph
    number: Number
    title: str | None


def find_clauses(pages: Sequence[list[Passage]], headings: Container[Passage]) -> set[Passage]:
    """The further headings. One that runs in with its text is made a paragraph of its own."""
    found: set[Passage] = set()
    for series in _in_series(_clauses(pages, headings)):
        has_heading = any(clause.paragraph in headings for clause in series)
        is_long = series[-1].page - series[0].page + 1 >= _FEWEST_PAGES
        if len(series) >= (3 if has_heading else _FEWEST_CLAUSES) and (has_heading or is_long):
            for clause in series:
                if clause.title:
                    _split(clause.paragraph, clause.title, pages[clause.page])
                found.add(clause.paragraph)
    return found


def _clauses(pages: Sequence[list[Passage]], headings: Container[Passage]) -> list[_Clause]:
    found = []
    for index, page in enumerate(pages):
        for passage in page:
            if not isinstance(passage, Paragraph) or (line := passage.lines[0]).plain:
                continue
            if not (number := number_of(line.text)) or len(number.parts) > 1:
                continue
            if passage in headings:
                found.append(_Clause(index, passage, number, None))
            elif match := _RUN_IN.match(line.text):
                found.append(_Clause(index, passage, number, match[1]))
            elif number.is_worded and len(passage.text) < _LONGEST_DIVISION:
                is_titled = " " in line.text.partition(" ")[2] and not line.tabbed
                if is_titled and not passage.text.endswith((".", ";", ",")):
                    found.append(_Clause(index, passage, number, None))
    return found


def _in_series(clauses: list[_Clause]) -> list[list[_Clause]]:
    """Runs that count up at one indent."""
    series: list[list[_Clause]] = []
    growing: dict[str, list[_Clause]] = {}
    for clause in clauses:
        run, line = growing.get(clause.number.series), clause.paragraph.lines[0]
        if run and clause.number.follows(run[-1].number):
            if abs(line.left - run[-1].paragraph.lines[0].left) < _SAME_INDENT * line.size:
                run.append(clause)
        else:
            series.append([clause])
            growing[clause.number.series] = series[-1]
    return series


def _split(paragraph: Paragraph, title: str, page: list[Passage]) -> None:
    first, *rest = paragraph.lines
    if text := first.text[len(title) :].strip():
        rest.insert(0, replace(first, text=text, tabbed=False, bold=False))
    paragraph.lines = [replace(first, text=title)]
    if rest:
        page.insert(page.index(paragraph) + 1, Paragraph(rest))
