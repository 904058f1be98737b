"""Tells numbered headings (`2.`, `2.1`, `CHAPTER IV`) from lists, dates, prices and contents.

No line can be judged alone. A heading is short, has text under it, and goes on with a sequence.
"""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass

from cenote_pipeline.document.figures import CURRENCY
from cenote_pipeline.document.numbering import KIND_OF, LABEL, parts_of

_NUMBERED = re.compile(
    r"\s{0,40}+(?:(?P<digits>\d{1,3}(?:\.\d{1,2}){0,5})\.?\s+|(?P<roman>[IVX]{1,6})\.\s+"
    rf"|(?=[^\Wa-z]|§){LABEL}(?(sign)\s*|\b[\s.:—–-]*))"
)
_PAGE_NUMBER = re.compile(r"(?:[.…·_] ?[.…·_]|\s\s|\t)\s?(?:\d+|[ivx]+)$")
_PRICE_OR_DATE = re.compile(rf"{CURRENCY}\s?\d[\d.,]*$|\d[.,]\d\d$|^[^\W\d]+\.? \d{{4}}$")
_PROSE = re.compile(r"[.!?。]$|^.{80}")
_ALSO_IN_LISTS = ("item", "note", "clause")  # These head a section only where they count up.
_LONGEST_LINE, _MOST_WORDS, _SHORT_LINE = 100, 14, 60
_OPEN_SEQUENCES = 4


@dataclass(slots=True)
class _NumberedLine:
    """A line that begins with a number. `number` is empty where a word such as Chapter leads."""

    at: int
    style: str
    number: tuple[int, ...]
    depth: int
    title: str


def numbered_headings(lines: list[str]) -> Iterator[tuple[int, int, str, int]]:
    """Each heading's first line, the line after it, its style, and its depth in that style."""
    numbered = {
        at: _parse(at, match)
        for at, line in enumerate(lines)
        if line and (match := _NUMBERED.match(line))
    }
    likely: dict[int, _NumberedLine] = {}
    for line in reversed(numbered.values()):
        if (
            _reads_like_title(lines[line.at], line)
            and _stands_apart(lines, line, numbered)
            and _has_text(lines, line, numbered, likely)
        ):
            likely[line.at] = line
    ordered = _without_echoes(lines, list(reversed(likely.values())))
    headings = [line for line in ordered if not line.number] + _in_sequence(lines, ordered)
    styles = {line.style for line in headings}
    # An appendix stands beside the chapters, not under the last of them.
    appendix = next((style for style in ("chapter", "digits") if style in styles), "appendix")
    for line in headings:
        style = appendix if line.style == "appendix" else line.style
        yield line.at, line.at + 1 + _has_title_below(lines, line, numbered), style, line.depth


def _parse(at: int, match: re.Match[str]) -> _NumberedLine:
    title = match.string[match.end() : match.end() + _LONGEST_LINE]
    if digits := match["digits"]:
        number = parts_of(digits.removesuffix(".0"))
        return _NumberedLine(at, "digits", number, len(number), title)
    if roman := match["roman"]:
        return _NumberedLine(at, "roman", parts_of(roman), 1, title)
    word, number = (match["word"] or match["sign"]).lower(), parts_of(match["numeral"] or "1")
    counted = number if word in _ALSO_IN_LISTS else ()
    return _NumberedLine(
        at, word if counted else KIND_OF.get(word, "section"), counted, len(number), title
    )


def _reads_like_title(text: str, line: _NumberedLine) -> bool:
    title = line.title
    if len(text) > _LONGEST_LINE or _PAGE_NUMBER.search(text) or "|" in title:
        return False
    if not title:
        return not line.number
    words = title.split()
    # Laws and old books end their titles with a full stop. Capitals tell those from sentences.
    is_capitalized = all(len(word) < 5 or not word[0].islower() for word in words)
    may_stop = (is_capitalized and not words[-1][0].islower()) or (
        text.lstrip()[:4].isupper() and not line.number
    )
    return (
        len(words) <= _MOST_WORDS
        and not title[0].islower()
        and (title[0].isalpha() or title[0] in "\"'“‘«「/`")
        and (title[-1] not in ".,;:。，；" or (title[-1] in ".:" and may_stop))
        and not (line.number and _PRICE_OR_DATE.search(title))
    )


def _stands_apart(
    lines: list[str], line: _NumberedLine, numbered: dict[int, _NumberedLine]
) -> bool:
    """Whether it is neither the middle of a paragraph nor the next item of a list."""
    at = line.at
    before = _neighbour(lines, at, -1)
    above = numbered.get(before)
    if above and _reads_like_title(lines[before], above):
        is_loose = before == 0 or not lines[before - 1]
        is_next = above.style == line.style and _follows(above.number, line.number)
        if (before == at - 1 or (is_loose and is_next)) and not _is_under(line, above):
            return False
    elif before == at - 1 >= 0 and lines[before][-1] not in '.!?"”。':
        return False
    after = lines[at + 1] if at + 1 < len(lines) else ""
    if not after or at + 1 in numbered:
        return True
    is_hanging = (
        bool(line.number) and line.depth == 1 and after[0] == " " and not line.title.isupper()
    )
    return not (is_hanging or after.lstrip()[0].islower() or len(lines[at]) > _SHORT_LINE)


def _has_text(
    lines: list[str],
    line: _NumberedLine,
    numbered: dict[int, _NumberedLine],
    likely: dict[int, _NumberedLine],
) -> bool:
    after = _neighbour(lines, line.at, 1)
    below = numbered.get(after)
    if below is None:
        return after < len(lines)
    if after in likely:
        return _is_under(below, line)
    # A numbered clause or list is text; the next entry of a table of contents is not.
    if below.style == line.style and not _is_under(below, line):
        return below.number == (1,) and after > line.at + 1 and line.number >= (1,)
    return len(lines[after]) > _SHORT_LINE or below.title.endswith(".") or below.style != line.style


def _has_title_below(lines: list[str], line: _NumberedLine, numbered: Container[int]) -> bool:
    """As in `CHAPTER IV` with `The Storm` on the next line."""
    title, *blank = lines[line.at + 1 : line.at + 3]
    is_title = 0 < len(title) < _SHORT_LINE and title[-1].isalnum() and blank == [""]
    return is_title and not line.title and line.at + 1 not in numbered


def _without_echoes(lines: list[str], likely: list[_NumberedLine]) -> list[_NumberedLine]:
    """Less the contents, whose titles come again with text under them, and running headers."""
    last = {line.title.casefold(): line.at for line in likely}
    kept: list[_NumberedLine] = []
    latest: dict[str, str] = {}
    for line, following in zip(likely, [*likely[1:], None], strict=False):
        is_entry = (
            following is not None
            and not _is_under(following, line)
            and last[line.title.casefold()] > line.at
            and line.title != ""
            and not any(map(_PROSE.search, lines[line.at + 1 : following.at]))
        )
        if not is_entry and (line.number or latest.get(line.style) != lines[line.at]):
            kept.append(line)
            latest[line.style] = lines[line.at]
    return kept


def _in_sequence(lines: list[str], likely: list[_NumberedLine]) -> list[_NumberedLine]:
    """Those that count up with others. Steps after a colon, or inside a section, are a list."""
    sequences: list[list[_NumberedLine]] = []
    for line in likely:
        if not line.number:
            continue
        for sequence in reversed(sequences[-_OPEN_SEQUENCES:]):
            if sequence[-1].style == line.style and _follows(sequence[-1].number, line.number):
                sequence.append(line)
                break
        else:
            sequences.append([line])
    headings: list[_NumberedLine] = []
    reached: dict[str, int] = {}
    for first, *rest in sequences:
        before = _neighbour(lines, first.at, -1)
        is_introduced = first.depth == 1 and before >= 0 and lines[before].endswith(":")
        is_inside = first.depth == 1 and first.at < reached.get(first.style, 0)
        if rest and not is_introduced and not is_inside:
            headings += first, *rest
            reached[first.style] = rest[-1].at
    return headings


def _follows(before: tuple[int, ...], number: tuple[int, ...]) -> bool:
    """Whether a number can come next. One may be missing, as after a section was struck out."""
    for place, value in enumerate(number):
        old = before[place] if place < len(before) else 0
        if value != old:
            return 0 < value - old <= 2 and all(rest <= 1 for rest in number[place + 1 :])
    return not number


def _is_under(line: _NumberedLine, parent: _NumberedLine) -> bool:
    if line.style != parent.style:
        return not parent.number or parent.style == "roman"
    return line.depth > parent.depth


def _neighbour(lines: list[str], at: int, step: int) -> int:
    """The nearest line that is not blank, or the place just past the text's edge."""
    at += step
    while 0 <= at < len(lines) and not lines[at]:
        at += step
    return at
