"""The pipeline's chunker."""

from collections.abc import Container
from dataclasses import replace

from cenote_pipeline.chunking.chunks import chunks_of
from cenote_pipeline.chunking.code import cut_code
from cenote_pipeline.chunking.context import Given, context_line
from cenote_pipeline.chunking.limits import Limits
from cenote_pipeline.chunking.merging import merged
from cenote_pipeline.chunking.packer import Piece, pack
from cenote_pipeline.chunking.row_limit import RowLimit
from cenote_pipeline.chunking.sections import Section, sections_of
from cenote_pipeline.document.model import Candidate, Chunk, ContentType, Document
from cenote_pipeline.readers.text.parsing import parse_text
from cenote_pipeline.settings import Settings


class StructuredChunker:
    """Cuts by sections, paragraphs and sentences, with the heading path in each chunk.

    Sizes are in tokens. Without `settings`, the environment is read at each call. A document
    without blocks is parsed first, and offsets are then those of the cleaned text.
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings

    def chunk(self, document: Document) -> list[Chunk]:
        """The document's chunks in order; none for an empty document."""
        document = with_blocks(document)
        return chunks_of(document, cut(document, self.settings or Settings()))


def cut(document: Document, settings: Settings, given: Given | None = None) -> list[Candidate]:
    """The chunks of a document that a reader made. `given` is for `document_context`."""
    limits, template = Limits.in_tokens(settings), settings.document_context
    if line := template and context_line(template, document, given, limits):
        limits = limits.behind(line)
    if document.content_type == ContentType.CODE:
        candidates = cut_code(document, limits)
    else:
        # The sections of JSON are records that have nothing to do with each other.
        wanted = 0 if document.content_type == "json" else settings.merge_below
        merge_below = max(wanted, limits.least)
        candidates = cut_sections(document, limits, merge_below, table_rows=settings.table_rows)
    for candidate in candidates if line else ():
        candidate.content = line + candidate.content
    return candidates


def cut_sections(
    document: Document,
    limits: Limits,
    merge_below: int,
    levels: Container[int] | None = None,
    table_rows: int = 0,
) -> list[Candidate]:
    """Cut each section that is too large, and then merge those that are small."""
    text, row_limit = document.content, RowLimit(document, table_rows)
    pieces: list[Piece] = []
    owners: list[Section] = []
    for section in sections_of(document, limits, levels):
        shares = row_limit.shares(section)
        for share in shares:
            if packed := pack(text, share, limits):
                packed[-1].cut = "section" if share is shares[-1] else "row"
                pieces += packed
                owners += [section] * len(packed)
    if pieces:
        pieces[-1].cut = "end"
    return list(merged(text, pieces, owners, limits, merge_below, row_limit))


def with_blocks(document: Document, content_type: ContentType | None = None) -> Document:
    """The document itself if a reader made it, and otherwise what its text parses to."""
    if document.blocks:
        return document
    stated = next((known for known in ContentType if known == document.content_type), None)
    parsed = parse_text(document.content, content_type or stated, document.source)
    return replace(parsed, id=document.id, metadata=document.metadata, source=document.source)
