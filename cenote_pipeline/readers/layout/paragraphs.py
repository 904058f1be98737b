"""Lines become paragraphs, list items and code, by their spacing, indents and type."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from cenote_pipeline.document.numbering import DIVISION
from cenote_pipeline.readers.layout.page import Line, PageLayout, Table
from cenote_pipeline.readers.layout.scripts import SENTENCE_END, UNSPACED, is_right_to_left

# Distances in ems.
_TIGHTEST_LEADING, _USUAL_LEADING, _WIDEST_LEADING = 0.1, 0.4, 1.6
_PARAGRAPH_SPACE, _WIDEST_IN_CODE = 0.3, 2.5
_HANGING, _INDENT = 0.5, 0.7
# Differences in size, as shares of it.
_SAME_SIZE, _NEAR_SIZE, _NEAR_SIZE_OF_CODE = 0.07, 0.15, 0.25
_RAGGED = 0.08  # of the column's width
_NEARLY_ALL, _LINES_WITH_SIGNS = 0.8, 0.2  # of the lines
_SIGN = re.compile(r"[•●○◦▪■□▫‣⁃∙·➢➤►▶✓✔❖◆◇・\ue000-\uf8ff]")
"""A bullet that, unlike a dash or a star, does not begin lines of code."""
# Beside another box or a tick, it is a choice.
_BULLET = re.compile(rf"({_SIGN.pattern}(?!.*[□☐☑☒√✓✔]) ?|[-–*] )(?=\S)")
_ORDINAL = re.compile(r"(\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{2,4})\)|(?:\d{1,3}|[a-z]|[ivx]{2,4})\.) +")
_CLAUSE = re.compile(r"\d{1,2}(\.\d{1,2})+\.? +[^\W\d]")


@dataclass(slots=True, eq=False)
class Paragraph:
    """Lines that belong together. `level` is set on a heading."""

    lines: list[Line]
    kind: Literal["text", "item", "code"] = "text"
    level: int = 0

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)


Passage = Paragraph | Table


def in_paragraphs(page: PageLayout) -> list[Passage]:
    """The page's paragraphs and tables in reading order."""
    leading = _leading(page.lines)
    passages: list[Passage] = []
    for part in page.parts:
        last = passages[-1] if passages else None
        if isinstance(part, Table):
            passages.append(part)
        elif isinstance(last, Paragraph) and _goes_on(last, part, leading):
            last.lines.append(part)
            if last.kind == "code" and not part.mono:
                last.kind = "text"
        else:
            kind: Literal["text", "item"] = "item" if split_marker(part.text)[0] else "text"
            is_code = part.mono and not _SIGN.match(part.text)
            passages.append(Paragraph([part], "code" if is_code else kind, part.level))
    for passage in passages:
        if isinstance(passage, Paragraph) and passage.kind == "code" and " " not in passage.text:
            passage.kind = "text"  # a term or an address
    return passages


def unmark_typewriting(lines: list[Line]) -> None:
    """Where nearly all is in a typewriter's font and reads like prose, that font marks no code."""
    typed = [line for line in lines if line.mono]
    if len(typed) > _NEARLY_ALL * len(lines):
        signs = sum(bool(re.search(r"[{}=]|\w\(|;$", line.text)) for line in typed)
        for line in typed:
            line.mono = signs > _LINES_WITH_SIGNS * len(typed)


def split_marker(text: str) -> tuple[str, str]:
    """A list item's marker, with "-" for any bullet, and its text."""
    if match := _BULLET.match(text):
        return "-", text[match.end() :]
    if match := _ORDINAL.match(text):
        return match[1], text[match.end() :]
    return "", text


def is_full(line: Line, following: Line) -> bool:
    """Whether the line ends because the next word had no room on it."""
    if line.column is None:
        return True
    if is_right_to_left(line.text):
        room = line.left - line.column.left
    else:
        room = line.column.right - line.right
    letters = 2 if UNSPACED.match(following.text) else len(following.text.split(" ", 1)[0]) + 1
    needed = letters * following.width / len(following.text)
    return room < needed + max(line.size, _RAGGED * line.column.width)


def same_type(a: Line, b: Line) -> bool:
    return abs(a.size - b.size) <= _SAME_SIZE * a.size


def _leading(lines: list[Line]) -> float:
    """The space between the lines of a paragraph on this page, in ems."""
    gaps = sorted(
        (b.top - a.bottom) / a.size
        for a, b in pairwise(lines)
        if a.size == b.size and b.top > a.top and not SENTENCE_END.search(a.text) and is_full(a, b)
    )
    return min(gaps[len(gaps) // 3], _WIDEST_LEADING) if len(gaps) >= 3 else _USUAL_LEADING


def _goes_on(paragraph: Paragraph, line: Line, leading: float) -> bool:
    last = paragraph.lines[-1]
    if line.opens or last.level != line.level:
        return False
    if line.level:
        return True
    gap = (line.top - last.bottom) / line.size
    if paragraph.kind == "code" and line.mono:
        return -1 < gap < _WIDEST_IN_CODE
    if gap < -1 or gap > max(leading, _TIGHTEST_LEADING) + _PARAGRAPH_SPACE:
        return False
    if line.bold and not last.bold and not line.text[0].islower() and paragraph.kind == "item":
        return False
    if line.bold and DIVISION.match(line.text):
        return is_full(last, line) and not (
            SENTENCE_END.search(last.text) or DIVISION.match(last.text)
        )
    if line.left > last.right or line.right < last.left:
        return False
    runs_on = is_full(last, line) and not SENTENCE_END.search(last.text)
    difference = abs(last.size - line.size) / line.size
    if last.mono != line.mono:
        return runs_on and difference < _NEAR_SIZE_OF_CODE and not last.bold
    if not same_type(last, line):
        return runs_on and difference < _NEAR_SIZE and last.bold == line.bold
    if marker := split_marker(line.text)[0]:
        is_hanging = line.left < last.left - _HANGING * line.size or len(paragraph.lines) == 1
        is_bullet = marker == "-" and line.text[0] not in "-–"
        return runs_on and not is_bullet and not (paragraph.kind == "item" and is_hanging)
    if not line.bold and line.text[0].isupper() and all(above.bold for above in paragraph.lines):
        return False
    is_lighter = all(above.weight > line.weight for above in paragraph.lines)
    if is_lighter and line.text[0].isupper() and not is_full(last, line):
        return False
    if last.bold != line.bold or last.color != line.color or _CLAUSE.match(line.text):
        return runs_on or (line.text[0].islower() and not SENTENCE_END.search(last.text))
    if SENTENCE_END.search(last.text):
        return is_full(last, line) and not _is_indented(paragraph, line)
    return True


def _is_indented(paragraph: Paragraph, line: Line) -> bool:
    """Whether the line starts elsewhere than the paragraph's later lines do."""
    last = paragraph.lines[-1]
    shift = last.right - line.right if is_right_to_left(line.text) else line.left - last.left
    if len(paragraph.lines) == 1:
        return paragraph.kind != "item" and shift > _INDENT * line.size
    return abs(shift) > _INDENT * line.size
