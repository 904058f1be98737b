"""Rich Text Format, read like a Word document."""

import re
from contextlib import suppress
from datetime import datetime

from cenote_pipeline.document import flow
from cenote_pipeline.document.builder import DocumentBuilder
from cenote_pipeline.document.model import Document
from cenote_pipeline.readers.hidden import record_of
from cenote_pipeline.readers.office import anydoc_items
from cenote_pipeline.readers.office.contents import without_contents
from cenote_pipeline.readers.office.package import properties
from cenote_pipeline.readers.office.rtf_visible import visible
from cenote_pipeline.settings import Settings

_CODE_PAGE = re.compile(rb"\\ansicpg\d+")
# A shape that text does not flow round, with its properties
_LOOSE_SHAPE = re.compile(rb"(?s)\\shpwr3\b((?:(?!\\shpwr|\\shprslt).){0,2000}+)")
_COVERS_NOTHING = re.compile(
    rb"\\shpfblwtxt1|fBehindDocument\}\s*\{\\sv 1|fFilled\}\s*\{\\sv 0"
    rb"|shapeType\}\s*\{\\sv (?:20|32)\}"  # A line
)
_TIME = re.compile(rb"\\(?:yr|mo|dy|hr|min)(\d{1,4})")


def read(data: bytes, settings: Settings) -> Document:
    body, groups = visible(data[data.index(b"{") :], settings.max_depth)
    code_page = b"".join(_CODE_PAGE.findall(body, 0, 200))
    fonts = b"".join(groups["fonttbl"][:1])

    def texts(name: str) -> list[str]:
        """The parser skips these groups, so each is given to it as a document of its own."""
        start = rb"{\rtf1\ansi%b{\fonttbl %b " % (code_page, fonts or b"}")
        parsed = (anydoc_items.parse(start + group, "rtf") for group in dict.fromkeys(groups[name]))
        return list(dict.fromkeys(filter(None, map(flow.flatten, parsed))))

    builder = DocumentBuilder()
    for margin in texts("header") + texts("footer"):
        builder.remove(margin)
    flow.write(builder, flow.outlined(without_contents(anydoc_items.parse(body, "rtf"))))
    builder.remove(record_of(b" ".join(groups["hidden"]).decode("latin-1")))
    for comment in texts("annotation"):
        builder.remove(f"Comment: {comment}")
    title, author = ("".join(texts(name)[:1]) for name in ("title", "author"))
    created, modified = (_moment(b"".join(groups[name][:1])) for name in ("creatim", "revtim"))
    has_cover = not all(map(_COVERS_NOTHING.search, _LOOSE_SHAPE.findall(data)))
    stated = properties(title, author, created, modified)
    return builder.build("rtf", may_hold_hidden=has_cover, **stated)


def _moment(group: bytes) -> datetime | None:
    with suppress(ValueError):
        year, month, day, hour, minute = [*map(int, _TIME.findall(group)), 0, 0][:5]
        return datetime(year, month, day, hour, minute)
    return None
