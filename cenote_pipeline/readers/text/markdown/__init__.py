"""Markdown as its readers see it: no link targets, anchors, escapes or emphasis marks."""

import re

from cenote_pipeline.document.builder import DocumentBuilder
from cenote_pipeline.document.cleaning import clean_text
from cenote_pipeline.document.model import ContentType, Document
from cenote_pipeline.readers.text.markdown.events import EventWriter
from cenote_pipeline.readers.text.markdown.front_matter import split_front_matter
from cenote_pipeline.readers.text.markdown.hidden_html import without_hidden
from cenote_pipeline.readers.text.markdown.sites import as_shown
from cenote_pipeline.readers.text.markdown.typing_mistakes import mended
from cenote_pipeline.readers.text.markdown.verbatim import protected
from cenote_pipeline.settings import Settings

# These may stand for any character, so a text that has one must be cleaned again once parsed.
_RARE_ENTITY = re.compile(r"&(?!amp;|lt;|gt;|quot;)#?\w{1,32};")


def read(text: str, settings: Settings) -> Document:
    """Raises `ReadError` past `max_depth` nested blocks."""
    front_matter, properties, body = split_front_matter(clean_text(text))
    page = properties.get("metadata", {}) | {"title": properties.get("title")}
    body, left_out = _plain(body, page, settings.max_depth)
    left_out.insert(0, front_matter)
    builder, may_have_mistakes = _written(left_out, body, settings.max_depth)
    if may_have_mistakes and (repaired := mended(body)) != body:
        builder, _ = _written(left_out, repaired, settings.max_depth)
    return builder.build(ContentType.MARKDOWN.value, **properties)


def write_fragment(builder: DocumentBuilder, text: str, max_depth: int) -> None:
    """Add Markdown that stands inside another document."""
    body, left_out = _plain(clean_text(text), {}, max_depth)
    for part in left_out:
        builder.remove(part)
    EventWriter(builder, body, max_depth).write()


def _plain(source: str, page: dict[str, object], max_depth: int) -> tuple[str, list[str]]:
    """The Markdown for the parser, and what is left out before it."""
    source, instructions = as_shown(source, page, max_depth)
    source, hidden = without_hidden(source, max_depth)
    return protected(source), instructions + hidden


def _written(left_out: list[str], body: str, max_depth: int) -> tuple[DocumentBuilder, bool]:
    """The blocks, and whether they may have typing mistakes. Most texts are spared the search."""
    builder = DocumentBuilder(is_clean="&" not in body or not _RARE_ENTITY.search(body))
    for part in left_out:
        builder.remove(part)
    writer = EventWriter(builder, body, max_depth)
    writer.write()
    return builder, writer.may_have_mistakes
