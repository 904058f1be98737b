"""Which paragraphs are headings, judged by their type and numbering."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from cenote_pipeline.readers.layout.levels import (
    NUMBERED,
    Style,
    depth_of,
    level_by_outline,
    level_by_type,
    style_of,
)
from cenote_pipeline.readers.layout.paragraphs import Paragraph, Passage, split_marker
from cenote_pipeline.readers.layout.scripts import CAPTION, SENTENCE_END

_BARE_NUMBER = re.compile(r"(\d{1,2}|[IVX]{1,5})\.?")
_SPELLED = re.compile(
    r"(?i)(chapter|part)? ?(twenty-?)?(one|two|three|four|five|six|seven|eight|nine|ten|eleven"
    r"|twelve|\w+teen)?"
)
_DATE = re.compile(r"\w+ \d\d?, \d{4}|\d\d?\.? \w+ \d{4}")
_DIVISION = re.compile(
    r"(?i)(chapter|part|appendix|annex|section|article|kapitel|teil|anhang|chapitre|capítulo"
    r"|capitolo|глава|часть|приложение|§) ?(\d+|[IVXL]+|[A-Z])\b[.:]?"
)


def mark_headings(pages: Sequence[list[Passage]], body_size: float) -> None:
    """Set `level` on headings. Those that have one already, from an outline, guide the rest."""
    styles = [_amounts(page) for page in pages]
    overall = sum(styles, Counter[Style]())
    plain = Style(body_size, False, False, True, "")
    body = max((s for s in overall if s.size == body_size), key=overall.__getitem__, default=plain)
    found: list[Paragraph] = []
    for index, page in enumerate(pages):
        # A letter or a scan in larger type than the rest of the file has a body of its own.
        own = [s for s, amount in styles[index].most_common(1) if amount > 400 and s > body]
        sequel = pages[index + 1][:1] if index + 1 < len(pages) else []
        _join_labels(page, body)
        found += _without_labels(_headings(page, sequel, own[0] if own else body), page)
    if any(heading.level for heading in found):
        level_by_outline(found, len(pages))
        if found[0] in pages[0] and found[0].lines[0].size > 1.3 * body_size:
            found[0].level = found[0].level or 1  # the title, which outlines leave out
    else:
        level_by_type(found)


def _amounts(page: list[Passage]) -> Counter[Style]:
    """How many characters are set in each type."""
    amounts: Counter[Style] = Counter()
    for line in (line for p in page if isinstance(p, Paragraph) for line in p.lines):
        amounts[Style(line.size, False, line.bold, not line.italic, line.color)] += len(line.text)
    return amounts


def _headings(page: list[Passage], sequel: list[Passage], body: Style) -> list[Paragraph]:
    found: list[Paragraph] = []
    in_list = False
    for passage, following in zip(page, [*page[1:], *sequel, None], strict=False):
        if isinstance(passage, Paragraph):
            # The last item of a list also stands over a paragraph, in the type of the others.
            is_item = in_list and passage.kind == "item" and style_of(passage.lines[0]) == body
            if passage.level or (not is_item and _is_heading(passage, following, body)):
                found.append(passage)
            in_list = passage.kind == "item" and passage not in found[-1:]
    return found


def _without_labels(found: list[Paragraph], page: list[Passage]) -> list[Paragraph]:
    """Four lines in a row in one type, with no text under them, are a list or a chart's labels."""
    styles: dict[Passage, Style] = {
        heading: style_of(heading.lines[0])
        for heading in found
        if not heading.level and depth_of(heading) < 2
    }
    runs = (list(run) for style, run in groupby(page, styles.get) if style)
    labels = {label for run in runs if len(run) >= 4 for label in run}
    return [heading for heading in found if heading not in labels]


def _join_labels(page: list[Passage], body: Style) -> None:
    """Make one heading of "Chapter 2" and the title that is set under it."""
    for index in range(len(page) - 2, -1, -1):
        label, title = page[index : index + 2]
        if not isinstance(label, Paragraph) or not isinstance(title, Paragraph) or label.level:
            continue
        is_title = title.level or title.lines[0].size > 1.25 * body.size
        is_number = (
            _BARE_NUMBER.fullmatch(label.text) and label.lines[0].size >= title.lines[0].size
        )
        is_label = is_number or _DIVISION.fullmatch(label.text) or _SPELLED.fullmatch(label.text)
        if is_title and is_label and not _DIVISION.match(title.text):
            label.lines[0].size = title.lines[0].size
            title.lines[:0] = label.lines
            del page[index]


def _is_heading(paragraph: Paragraph, following: Passage | None, body: Style) -> bool:
    text, line = paragraph.text, paragraph.lines[0]
    if len(paragraph.lines) > 3 or len(text) > 200 or not _reads_like_a_title(text):
        return False
    if line.plain or (line.tabbed and not _is_numbered(text)):
        return False
    if _is_kicker(paragraph, following):
        return False
    if line.size >= 1.15 * body.size:
        is_ended = text[-1] not in "?？" and bool(SENTENCE_END.search(text))
        is_sentence = is_ended and (len(text) > 70 or text[0].islower())
        return not is_sentence and (following is not None or line.size > 1.5 * body.size)
    if following is None or line.size < 0.93 * body.size or len(text) > 120:
        return False
    if depth_of(paragraph) > 1 and line.bold and not body.bold:
        return True
    return not line.mono and _stands_out(paragraph, following, body)


def _is_kicker(paragraph: Paragraph, following: Passage | None) -> bool:
    """Whether the line only leads in to a much larger one just below it."""
    if not isinstance(following, Paragraph):
        return False
    line, below = paragraph.lines[-1], following.lines[0]
    return below.size > 1.3 * line.size and 0 < below.top - line.top < 3 * below.size


def _stands_out(paragraph: Paragraph, following: Passage, body: Style) -> bool:
    """Whether a line of about the body's size is a heading by its weight, colour or number."""
    text, line = paragraph.text, paragraph.lines[0]
    below = following.lines[0] if isinstance(following, Paragraph) else None
    is_numbered = _is_numbered(text)
    if below and below.text[0].islower() and not split_marker(below.text)[0] and not below.mono:
        return False
    if text.endswith(".") and not (is_numbered and len(text) < 60):
        return False
    if below and style_of(below) == style_of(line) and not is_numbered:
        return False
    if all(line.bold for line in paragraph.lines) and not body.bold:
        return True
    if len(paragraph.lines) > 1 or below is None or len(below.text) < 40:
        return False
    if text.isupper():
        return len(text) > 5
    signs = sum([line.size > 1.05 * body.size, line.color != body.color, line.italic, is_numbered])
    return signs > 1 or (is_numbered and _is_plain_section(paragraph, following))


def _is_numbered(text: str) -> bool:
    return bool(NUMBERED.match(text) or _DIVISION.match(text))


def _is_plain_section(paragraph: Paragraph, following: Passage) -> bool:
    """A short numbered line over a paragraph that is no further item of a list."""
    if not isinstance(following, Paragraph) or following.kind != "text":
        return False
    is_short = len(paragraph.text) < 60 and not paragraph.text.endswith((".", ":"))
    if not is_short or NUMBERED.match(following.text):
        return False
    # Text that is indented under the number is the rest of a list item.
    return following.lines[-1].left < paragraph.lines[0].left + 3


def _reads_like_a_title(text: str) -> bool:
    letters = sum(map(str.isalpha, text))
    return (
        letters >= max(2, 0.3 * len(text))
        and not CAPTION.match(text)
        and not _DATE.fullmatch(text)
        and split_marker(text)[0] != "-"
        and not text.endswith((",", ";"))
        and not re.search("[=…]|://|@", text)
    )
