"""Markdown as its readers see it: no link targets, anchors, escapes or emphasis marks."""

import re

from cenote_pipeline.document.builder import DocumentBuilder
from cenote_pipeline.document.cleaning import clean_text
from cenote_pipeline.document.model import ContentType, Document
from cenote_pipeline.readers.text.markdown.events import EventWriter
from cenote_pipeline.readers.text.markdown.front_matter import split_front_matter
from cenote_pipeline.readers.text.markdown.typing_mistakes import mended
from cenote_pipeline.readers.text.markdown.verbatim import protected
from cenote_pipeline.settings import Settings

# These may stand for any character, so a text that has one must be cleaned again once parsed.
_RARE_ENTITY = re.compile(r"&(?!amp;|lt;|gt;|quot;)#?\w{1,32};")


def read(text: str, settings: Settings) -> Document:
    """Raises `ReadError` past `max_depth` nested blocks."""
    front_matter, properties, body = split_front_matter(clean_text(text))
    body = protected(body)
    builder, may_have_mistakes = _written(front_matter, body, settings.max_depth)
    if may_have_mistakes and (repaired := mended(body)) != body:
        builder, _ = _written(front_matter, repaired, settings.max_depth)
    return builder.build(ContentType.MARKDOWN.value, **properties)


def _written(front_matter: str, body: str, max_depth: int) -> tuple[DocumentBuilder, bool]:
    """The blocks, and whether they may have typing mistakes. Most texts are spared the search."""
    builder = DocumentBuilder(is_clean="&" not in body or not _RARE_ENTITY.search(body))
    builder.remove(front_matter)
    writer = EventWriter(builder, body, max_depth)
    writer.write()
    return builder, writer.may_have_mistakes
