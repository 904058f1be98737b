"""Turns folders of documents into checked, versioned Parquet tables of chunks.

Each name is loaded on first use, so that importing the package costs nothing. Only `Lake`, its
results, `build_definitions` and `CenoteComponent` bring in Polars, and only the last two Dagster.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cenote_pipeline.api import chunk_file, chunk_text, read_document
    from cenote_pipeline.chunking import (
        CodeChunker,
        MarkdownChunker,
        RecursiveCharacterChunker,
        StructuredChunker,
    )
    from cenote_pipeline.chunking.tokens import token_count
    from cenote_pipeline.defs import build_definitions
    from cenote_pipeline.defs.component import CenoteComponent
    from cenote_pipeline.document.model import (
        Block,
        Chunk,
        Chunker,
        ContentType,
        Document,
        Link,
        Page,
        Removal,
    )
    from cenote_pipeline.errors import CenoteError, ConfigurationError, ReadError, RefusedError
    from cenote_pipeline.lake.pending import PendingChanges
    from cenote_pipeline.pipeline.revisions.purge import PurgeResult
    from cenote_pipeline.readers.text.detection import detect_content_type
    from cenote_pipeline.reporting.passages import Passage
    from cenote_pipeline.repository import Lake
    from cenote_pipeline.settings import Settings

__version__ = "0.2.0"

_MODULES = {
    "api": ("chunk_file", "chunk_text", "read_document"),
    "chunking": (
        "CodeChunker",
        "MarkdownChunker",
        "RecursiveCharacterChunker",
        "StructuredChunker",
    ),
    "defs": ("build_definitions",),
    "defs.component": ("CenoteComponent",),
    "errors": ("CenoteError", "ConfigurationError", "ReadError", "RefusedError"),
    "lake.pending": ("PendingChanges",),
    "document.model": (
        "Block",
        "Chunk",
        "Chunker",
        "ContentType",
        "Document",
        "Link",
        "Page",
        "Removal",
    ),
    "pipeline.revisions.purge": ("PurgeResult",),
    "reporting.passages": ("Passage",),
    "repository": ("Lake",),
    "settings": ("Settings",),
    "readers.text.detection": ("detect_content_type",),
    "chunking.tokens": ("token_count",),
}

__all__ = [
    "Block",
    "CenoteComponent",
    "CenoteError",
    "Chunk",
    "Chunker",
    "CodeChunker",
    "ConfigurationError",
    "ContentType",
    "Document",
    "Lake",
    "Link",
    "MarkdownChunker",
    "Page",
    "Passage",
    "PendingChanges",
    "PurgeResult",
    "ReadError",
    "RecursiveCharacterChunker",
    "RefusedError",
    "Removal",
    "Settings",
    "StructuredChunker",
    "build_definitions",
    "chunk_file",
    "chunk_text",
    "detect_content_type",
    "read_document",
    "token_count",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted(__all__)
