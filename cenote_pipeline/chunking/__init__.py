"""Cuts documents into chunks. The four chunkers are configurations of one packer."""

from cenote_pipeline.chunking.chunks import candidates_of, chunks_of
from cenote_pipeline.chunking.code import CodeChunker
from cenote_pipeline.chunking.markdown import MarkdownChunker
from cenote_pipeline.chunking.recursive import RecursiveCharacterChunker
from cenote_pipeline.chunking.structured import StructuredChunker, cut

CHUNKER_VERSION = 3
"""Raise it with any change that moves a cut, so that lakes chunk their documents again."""

__all__ = [
    "CHUNKER_VERSION",
    "CodeChunker",
    "MarkdownChunker",
    "RecursiveCharacterChunker",
    "StructuredChunker",
    "candidates_of",
    "chunks_of",
    "cut",
]
