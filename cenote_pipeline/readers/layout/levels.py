"""How headings rank: by the file's outline, by their numbers, and by their type."""

import re
from typing import NamedTuple

from cenote_pipeline.readers.layout.page import Line
from cenote_pipeline.readers.layout.paragraphs import Paragraph

NUMBERED = re.compile(r"((?:\d{1,2}|[A-Z](?=\.)|[IVX]{1,5}(?=\.))(?:\.\d{1,3})*)\.? +[^\d\s]")


class Style(NamedTuple):
    """Sorts from the least to the most prominent."""

    size: float
    capitals: bool
    bold: bool
    upright: bool
    color: str


def style_of(line: Line) -> Style:
    return Style(line.size, line.text.isupper(), line.bold, not line.italic, line.color)


def depth_of(heading: Paragraph) -> int:
    """How many parts its section number has."""
    if match := NUMBERED.match(heading.text):
        return match[1].count(".") + 1
    return int(bool(re.match(r"(?i)chapter \d", heading.text)))


def level_by_type(headings: list[Paragraph]) -> None:
    """Each heading goes under the nearest one before it that outranks it."""
    above: list[Paragraph] = []
    for heading in headings:
        parents = [h for h in above if 0 < depth_of(h) == depth_of(heading) - 1]
        if parents:
            del above[above.index(parents[-1]) + 1 :]
        while above and not _outranks(above[-1], heading):
            above.pop()
        above.append(heading)
        heading.level = len(above)


def _outranks(a: Paragraph, b: Paragraph) -> bool:
    if depth_of(a) and depth_of(b) and depth_of(a) != depth_of(b):
        return depth_of(a) < depth_of(b)
    first, second = style_of(a.lines[0]), style_of(b.lines[0])
    if abs(first.size - second.size) > 0.04 * first.size:
        return first.size > second.size
    return (*first[1:4], bool(depth_of(a))) > (*second[1:4], bool(depth_of(b)))


def level_by_outline(headings: list[Paragraph], page_count: int) -> None:
    """Add to the outline what it leaves out: deeper sections, and those in a type that it uses."""
    listed = [heading for heading in headings if heading.level]
    levels = {style_of(h.lines[0])._replace(capitals=False): h.level for h in reversed(listed)}
    is_thorough = len(listed) >= max(5, page_count / 3)
    above: list[Paragraph] = []
    for heading in headings:
        if not heading.level:
            style = style_of(heading.lines[0])._replace(capitals=False)
            if is_thorough and not (depth_of(heading) > 1 or levels.get(style) == 1):
                continue
            parent = next((h for h in reversed(above) if _outranks(h, heading)), None)
            heading.level = parent.level + 1 if parent else 1
        above = [*(h for h in above if h.level < heading.level), heading]
