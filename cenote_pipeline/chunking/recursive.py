"""Cuts any text at separators, sized in characters."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cenote_pipeline.chunking import boundaries
from cenote_pipeline.chunking.chunks import chunks_of
from cenote_pipeline.chunking.limits import Limits
from cenote_pipeline.chunking.packer import pack
from cenote_pipeline.chunking.ranks import GRAPHEMES, Rank
from cenote_pipeline.document.model import Chunk, Document
from cenote_pipeline.errors import ConfigurationError


class RecursiveCharacterChunker:
    """Cuts after the first of the separators that lets the pieces fit, and parses nothing.

    Overlap begins at a word's start. Where no separator is left, with or without `""` among them,
    it cuts between graphemes. Sizes are in characters.
    """

    def __init__(
        self,
        chunk_size: int = 512,
        chunk_overlap: int = 50,
        separators: Iterable[str] = ("\n\n", "\n", ". ", " ", ""),
    ) -> None:
        self._limits = Limits.in_characters(chunk_size, chunk_overlap)
        self.chunk_size, self.chunk_overlap = chunk_size, chunk_overlap
        self.separators = () if isinstance(separators, str) else tuple(separators)
        if not self.separators or not all(isinstance(each, str) for each in self.separators):
            raise ConfigurationError(
                f"separators is {separators!r} (from the call), "
                "but must be a list of at least one string."
            )

    def chunk(self, document: Document) -> list[Chunk]:
        """The document's chunks in order; none for an empty document."""
        text = document.content
        pieces = pack(text, _Text(self.separators, len(text)), self._limits)
        return chunks_of(document, [piece.candidate(text) for piece in pieces])


@dataclass
class _Text:
    """A text without structure, as the packer sees it."""

    separators: tuple[str, ...]
    end: int
    start: int = 0
    body: int = 0

    def ranks(self) -> Sequence[Rank]:
        finders = [boundaries.ends_of(re.compile(re.escape(s))) for s in self.separators if s]
        return [
            *(Rank("separator", find, boundaries.words, firm=True) for find in finders),
            *GRAPHEMES,
        ]

    def frame(self, start: int, end: int) -> tuple[str, str]:
        return "", ""

    def context(self) -> int:
        return 0
