"""Tables of contents and indexes: runs of lines that lead to a page number."""

import re
from collections.abc import Sequence
from itertools import pairwise

from cenote_pipeline.extraction.layout.page import Line, PageLayout, Part
from cenote_pipeline.extraction.layout.scripts import bare

_LEADER = re.compile(r"(?:[.·…] ?){5,}")
_ENTRY = re.compile(r"(.*[^\W\d_].*?)[ .·…]+(\d{1,4}|[ivxl]{1,7})")
_TITLE = re.compile(
    r"(tableof|listof)?(contents?|figures|tables)|inhalt(sverzeichnis)?|sommaire|tabledesmatières"
    r"|[ií]ndice(general)?|contenidos?|sumário|inhoud(sopgave)?|innehåll|spistreści|содержание"
    r"|оглавление|目次|目录|目錄|목차"
)
_LONGEST_BREAK = 3  # lines without a number: a wrapped entry, or the name of a part


def remove_contents(pages: Sequence[PageLayout]) -> None:
    """Take the entries off their pages. A price list has the same shape, so more must agree."""
    ahead: set[str] | None = None
    goes_on = False
    for page in pages:
        was_listing, goes_on = goes_on, False
        for first, last in reversed(_runs(page.parts)):
            run = page.parts[first : last + 1]
            entries = [entry for part in run for entry in _entries(part)]
            is_announced = (was_listing and first <= _LONGEST_BREAK) or any(
                _TITLE.fullmatch(bare(part.text)) for part in page.parts[max(0, first - 4) : first]
            )
            if len(entries) < (2 if is_announced else 3) or not _rise(entries):
                continue
            if not is_announced:
                ahead = ahead or {_name(line.text) for page in pages for line in page.lines}
                if 2 * sum(_name(title) in ahead for title, _ in entries) <= len(entries):
                    continue
            goes_on |= len(page.parts) - last <= _LONGEST_BREAK
            page.remove(run)
        for line in page.lines:
            if not line.mono:
                line.text = _LEADER.sub(" … ", line.text).replace("  ", " ").strip()


def _name(title: str) -> str:
    """A title without its section number."""
    return bare(title).lstrip("0123456789")


def _entries(part: Part) -> list[tuple[str, str]]:
    """The titles and page numbers of a line or a table that consists of such."""
    if isinstance(part, Line) and not (part.tabbed or _LEADER.search(part.text)):
        return []
    rows = part.text.split("\n")
    matches = [_ENTRY.fullmatch(_LEADER.sub(" ", row)[-200:]) for row in rows]
    entries = [(match[1], match[2]) for match in matches if match]
    return entries if len(entries) >= 0.7 * len(rows) else []


def _runs(parts: Sequence[Part]) -> list[tuple[int, int]]:
    runs: list[tuple[int, int]] = []
    for index, part in enumerate(parts):
        if not _entries(part):
            continue
        between = parts[runs[-1][1] + 1 : index] if runs else []
        is_prose = any(other.text.endswith(".") and len(other.text) > 40 for other in between)
        if runs and len(between) <= _LONGEST_BREAK and not is_prose:
            runs[-1] = runs[-1][0], index
        else:
            runs.append((index, index))
    return runs


def _rise(entries: list[tuple[str, str]]) -> bool:
    """Whether the page numbers rise, but for a new start such as a list of figures makes."""
    numbers = [int(number) if number.isdecimal() else 0 for _, number in entries]
    return sum(b < a for a, b in pairwise(numbers)) <= len(numbers) // 6
