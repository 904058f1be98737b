"""Markdown as its readers see it: no link targets, anchors, escapes or emphasis marks."""

import re

from cenote_pipeline.model import ContentType, Document
from cenote_pipeline.structure.builder import DocumentBuilder
from cenote_pipeline.structure.markdown.events import EventWriter
from cenote_pipeline.structure.markdown.front_matter import split_front_matter
from cenote_pipeline.structure.markdown.slips import mended

# These may stand for any character, so a text that has one must be cleaned again once parsed.
_RARE_ENTITY = re.compile(r"&(?!amp;|lt;|gt;|quot;)#?\w{1,32};")


def parse_markdown(text: str, max_depth: int) -> Document:
    """A cleaned text as a document. Raises `ReadError` past `max_depth` nested blocks."""
    front_matter, properties, body = split_front_matter(text)
    builder = DocumentBuilder(is_clean="&" not in body or not _RARE_ENTITY.search(body))
    builder.remove(front_matter)
    EventWriter(builder, mended(body), max_depth).write()
    return builder.build(ContentType.MARKDOWN.value, **properties)
