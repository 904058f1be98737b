"""Finds the headings of plain text, and gives the levels of mixed styles one order."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from cenote_pipeline.readers.text.plain.numbering import numbered_headings

_HASHES = re.compile(r"(#{1,6})[ \t]+(?!of\b)(\S.*?)(?: #+)?")
_WIKI = re.compile(r"\s*+((?>(?:= ?){1,6}))\s*+([^=].*?)((?: ?=){1,6})")
_MARKS = "-=~^*+#_\"'`.:═─━"
_RULE = re.compile(rf"([{re.escape(_MARKS)}])\1{{2,}}")
_BULLET = re.compile(r"[-*+•] ")
_LONGEST_TITLE = 200
_STATED = "stated"


@dataclass(slots=True)
class Heading:
    """`end` is the line after the heading. At first, `level` counts within the style."""

    title: str
    level: int
    style: str
    end: int


def find_headings(lines: list[str], code: Mapping[int, int]) -> dict[int, Heading]:
    """Each heading by its first line."""
    prose = list(lines)
    for first, end in code.items():
        prose[first:end] = ["(code)."] * (end - first)
    headings: dict[int, Heading] = {}
    for at in _near_marks(prose):
        if 0 < len(prose[at]) <= _LONGEST_TITLE and (heading := _marked(prose, at)):
            headings[at] = heading
            prose[at : heading.end] = [""] * (heading.end - at)
    for at, end, style, depth in numbered_headings(prose):
        headings[at] = Heading(" ".join(" ".join(prose[at:end]).split()), depth, style, end)
    _settle_levels([headings[at] for at in sorted(headings)])
    return headings


def _near_marks(lines: list[str]) -> list[int]:
    """The lines that begin with a mark, and the one above each. Most lines need no closer look."""
    marked = [at for at, line in enumerate(lines) if line and line.lstrip()[0] in _MARKS]
    return sorted({*marked, *(at - 1 for at in marked if at)})


def _marked(lines: list[str], at: int) -> Heading | None:
    line = lines[at]
    before = lines[at - 1] if at else ""
    after = lines[at + 1] if at + 1 < len(lines) else ""
    if line[0] == "#" and (match := _HASHES.fullmatch(line)) and _has_words(line):
        # A run of lines with the same mark is a comment.
        is_comment = after.startswith(f"{match[1]} ") or before.startswith("#") or after == "#"
        if not is_comment and (not before or before.endswith((".", "!", "?")) or match[1] != "#"):
            return Heading(" ".join(match[2].split()), len(match[1]), _STATED, at + 1)
    if line[-1] == "=" and (match := _WIKI.fullmatch(line)):
        level = match[1].count("=")
        if level == match[3].count("=") and _has_words(match[2]):
            return Heading(" ".join(match[2].split()), level, _STATED, at + 1)
    if after and _RULE.fullmatch(line) and lines[at + 2 : at + 3] == [line]:
        if _has_words(after) and len(after) <= _LONGEST_TITLE and not before:
            return Heading(" ".join(after.split()), 1, f"over {line[0]}", at + 3)
    elif after and _RULE.fullmatch(after) and _is_underlined(before, line, after):
        return Heading(" ".join(line.split()), 1, f"under {after[0]}", at + 2)
    return None


def _is_underlined(before: str, title: str, rule: str) -> bool:
    """A rule of the title's own length is an underline. Another may be a divider, or a table's."""
    if title[0].isspace() or _BULLET.match(title) or not _has_words(title) or rule == "```":
        return False
    if abs(len(rule) - len(title)) <= 1:
        return "    " not in title and (not before or before.endswith((".", "!", "?")))
    is_title = not title.endswith((".", ",", ":")) and "   " not in title and "|" not in title
    return is_title and not before and rule[0] not in "._"


def _has_words(text: str) -> bool:
    return any(character.isalnum() for character in text)


def _settle_levels(headings: list[Heading]) -> None:
    """A style that states no level nests under the heading that is open where it first appears."""
    tops: dict[str, int] = {}
    for heading in headings:
        tops[heading.style] = min(heading.level, tops.get(heading.style, heading.level))
    shifts, level = {_STATED: 0}, 0
    for heading in headings:
        shift = shifts.setdefault(heading.style, level + 1 - tops[heading.style])
        level = heading.level = heading.level + shift
