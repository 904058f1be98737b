"""Cuts Markdown at its headings, sized in characters."""

from collections.abc import Iterable

from cenote_pipeline.chunking.chunks import chunks_of
from cenote_pipeline.chunking.limits import Limits
from cenote_pipeline.chunking.structured import cut_sections, with_blocks
from cenote_pipeline.document.model import Chunk, ContentType, Document
from cenote_pipeline.errors import ConfigurationError


class MarkdownChunker:
    """Begins a new chunk at each heading of the given levels, however short its section is.

    The heading path is in `content` and in `metadata["headings"]`. Sizes are in characters.
    """

    def __init__(
        self,
        chunk_size: int = 512,
        chunk_overlap: int = 50,
        heading_levels: Iterable[int] = (1, 2, 3),
    ) -> None:
        self._limits = Limits.in_characters(chunk_size, chunk_overlap)
        self.chunk_size, self.chunk_overlap = chunk_size, chunk_overlap
        self.heading_levels = tuple(heading_levels)
        if not self.heading_levels or not set(self.heading_levels) <= set(range(1, 7)):
            raise ConfigurationError(
                f"heading_levels is {self.heading_levels!r} (from the call), "
                "but must be one or more of the levels from 1 to 6."
            )

    def chunk(self, document: Document) -> list[Chunk]:
        """The document's chunks in order; none for an empty document."""
        document = with_blocks(document, ContentType.MARKDOWN)
        candidates = cut_sections(document, self._limits, merge_below=0, levels=self.heading_levels)
        return chunks_of(document, candidates)
