"""Which paragraphs are headings, and of what level, judged by their type and numbering."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from cenote_pipeline.extraction.layout.page import Line
from cenote_pipeline.extraction.layout.paragraphs import Paragraph, Passage, split_marker
from cenote_pipeline.extraction.layout.scripts import SENTENCE_END

_NUMBERED = re.compile(r"((?:\d{1,2}|[A-Z](?=\.)|[IVX]{1,5}(?=\.))(?:\.\d{1,3})*)\.? +[^\d\s]")
_BARE_NUMBER = re.compile(r"(\d{1,2}|[IVX]{1,5})\.?")
_DATE = re.compile(r"\w+ \d\d?, \d{4}|\d\d?\.? \w+ \d{4}")
_CAPTION = re.compile(
    r"(?i)(fig(ure|ura)?|tab(le|elle|leau|la)?|chart|graph|diagram|exhibit|image|photo|abb(ildung)?"
    r"|listing|рис(унок)?|таблица|図|表|图)(:|\.? ?[A-Z]?[-.]?\d)|(sources?|notes?|quelle) ?:"
)
_DIVISION = re.compile(
    r"(?i)(chapter|part|appendix|annex|section|article|kapitel|teil|anhang|chapitre|capítulo"
    r"|capitolo|глава|часть|приложение|§) ?(\d+|[IVXL]+|[A-Z])\b[.:]?"
)


class _Style(NamedTuple):
    """Sorts from the least to the most prominent."""

    size: float
    capitals: bool
    bold: bool
    upright: bool
    color: str


def mark_headings(pages: Sequence[list[Passage]], body_size: float) -> None:
    """Set `level` on headings. Those that have one already, from an outline, guide the rest."""
    lines = [line for page in pages for p in page if isinstance(p, Paragraph) for line in p.lines]
    styles: Counter[_Style] = Counter()
    for line in lines:
        styles[_style(line)._replace(capitals=False)] += len(line.text) * (line.size == body_size)
    body = max(+styles, key=styles.__getitem__, default=_Style(body_size, False, False, True, ""))
    for page in pages:
        _join_labels(page, body)
    passages = [passage for page in pages for passage in page]
    found = [
        passage
        for passage, following in pairwise([*passages, None])
        if isinstance(passage, Paragraph)
        and (passage.level or _is_heading(passage, following, body))
    ]
    found = _without_labels(found, pages)
    if any(heading.level for heading in found):
        _level_by_outline(found, len(pages))
        if pages[0] and found[0] in pages[0] and found[0].lines[0].size > 1.3 * body_size:
            found[0].level = found[0].level or 1  # the title, which outlines leave out
    else:
        _level_by_type(found)


def _without_labels(found: list[Paragraph], pages: Sequence[list[Passage]]) -> list[Paragraph]:
    """Four lines in a row in one type, with no text under them, are a list or a chart's labels."""
    headings, labels = set(found), set()
    for page in pages:
        for style, run in groupby(page, lambda p: p in headings and _style_of_unlisted(p)):
            if style and len(alike := list(run)) >= 4:
                labels.update(alike)
    return [heading for heading in found if heading not in labels]


def _style_of_unlisted(passage: Passage) -> _Style | None:
    if isinstance(passage, Paragraph) and not passage.level and _depth(passage) < 2:
        return _style(passage.lines[0])
    return None


def _style(line: Line) -> _Style:
    return _Style(line.size, line.text.isupper(), line.bold, not line.italic, line.color)


def _join_labels(page: list[Passage], body: _Style) -> None:
    """Make one heading of "Chapter 2" and the title that is set under it."""
    for index in range(len(page) - 2, -1, -1):
        label, title = page[index : index + 2]
        if not isinstance(label, Paragraph) or not isinstance(title, Paragraph) or label.level:
            continue
        is_title = title.level or title.lines[0].size > 1.25 * body.size
        is_label = _DIVISION.fullmatch(label.text) or (
            _BARE_NUMBER.fullmatch(label.text) and label.lines[0].size >= title.lines[0].size
        )
        if is_title and is_label and not _DIVISION.match(title.text):
            label.lines[0].size = title.lines[0].size
            title.lines[:0] = label.lines
            del page[index]


def _is_heading(paragraph: Paragraph, following: Passage | None, body: _Style) -> bool:
    text, line = paragraph.text, paragraph.lines[0]
    if len(paragraph.lines) > 3 or len(text) > 200 or not _reads_like_a_title(text):
        return False
    is_numbered = bool(_NUMBERED.match(text) or _DIVISION.match(text))
    is_subsection = _depth(paragraph) > 1
    if line.plain or (line.tabbed and not is_numbered):
        return False
    below = following.lines[0] if isinstance(following, Paragraph) else None
    if line.size >= 1.15 * body.size:
        is_sentence = (
            text[-1] not in "?？"
            and bool(SENTENCE_END.search(text))
            and (len(text) > 70 or text[0].islower())
        )
        return not is_sentence and (following is not None or line.size > 1.5 * body.size)
    if following is None or line.size < 0.93 * body.size or len(text) > 120:
        return False
    if line.mono and not is_subsection:
        return False
    if is_subsection and line.bold and not body.bold:
        return True
    if below and (below.text[0].islower() and not split_marker(below.text)[0] and not below.mono):
        return False
    if text.endswith(".") and not (is_numbered and len(text) < 60):
        return False
    if below and _style(below) == _style(line) and not is_numbered:
        return False
    if all(line.bold for line in paragraph.lines) and not body.bold:
        return True
    is_distinct = line.size > 1.05 * body.size or line.color != body.color or line.italic
    if len(paragraph.lines) > 1 or below is None or len(below.text) < 40:
        return False
    if text.isupper():
        return len(text) > 5
    return is_numbered and (is_distinct or _is_plain_section(paragraph, following))


def _is_plain_section(paragraph: Paragraph, following: Passage) -> bool:
    """A short numbered line over a paragraph that is no further item of a list."""
    if not isinstance(following, Paragraph) or following.kind != "text":
        return False
    is_short = len(paragraph.text) < 60 and not paragraph.text.endswith((".", ":"))
    if not is_short or _NUMBERED.match(following.text):
        return False
    # Text that is indented under the number is the rest of a list item.
    return following.lines[-1].left < paragraph.lines[0].left + 3


def _reads_like_a_title(text: str) -> bool:
    letters = sum(map(str.isalpha, text))
    return (
        letters >= max(2, 0.3 * len(text))
        and not _CAPTION.match(text)
        and not _DATE.fullmatch(text)
        and split_marker(text)[0] != "-"
        and not text.endswith((",", ";"))
        and not re.search("[=…]|://|@", text)
    )


def _depth(heading: Paragraph) -> int:
    """How many parts its section number has."""
    if match := _NUMBERED.match(heading.text):
        return match[1].count(".") + 1
    return int(bool(re.match(r"(?i)chapter \d", heading.text)))


def _level_by_type(headings: list[Paragraph]) -> None:
    """Each heading goes under the nearest one before it that outranks it."""
    above: list[Paragraph] = []
    for heading in headings:
        parents = [h for h in above if 0 < _depth(h) == _depth(heading) - 1]
        if parents:
            del above[above.index(parents[-1]) + 1 :]
        while above and not _outranks(above[-1], heading):
            above.pop()
        above.append(heading)
        heading.level = len(above)


def _outranks(a: Paragraph, b: Paragraph) -> bool:
    if _depth(a) and _depth(b) and _depth(a) != _depth(b):
        return _depth(a) < _depth(b)
    first, second = _style(a.lines[0]), _style(b.lines[0])
    if abs(first.size - second.size) > 0.04 * first.size:
        return first.size > second.size
    return (*first[1:4], bool(_depth(a))) > (*second[1:4], bool(_depth(b)))


def _level_by_outline(headings: list[Paragraph], page_count: int) -> None:
    """Add to the outline what it leaves out: deeper sections, and those in a type that it uses."""
    listed = [heading for heading in headings if heading.level]
    levels = {_style(h.lines[0])._replace(capitals=False): h.level for h in reversed(listed)}
    is_thorough = 3 * len(listed) >= page_count
    above: list[Paragraph] = []
    for heading in headings:
        if not heading.level:
            style = _style(heading.lines[0])._replace(capitals=False)
            if is_thorough and not (_depth(heading) > 1 or levels.get(style) == 1):
                continue
            parent = next((h for h in reversed(above) if _outranks(h, heading)), None)
            heading.level = parent.level + 1 if parent else 1
        above = [*(h for h in above if h.level < heading.level), heading]
