"""The library's functions: read one file, and chunk one file or one string."""

import os
from dataclasses import replace
from pathlib import Path

from cenote_pipeline.chunking import chunks_of, cut
from cenote_pipeline.chunking.rejections import mark_rejections
from cenote_pipeline.document.model import Chunk, ContentType, Document, hash_content
from cenote_pipeline.errors import ConfigurationError, ReadError
from cenote_pipeline.readers import check_file_size, claimed_type, extract
from cenote_pipeline.readers.containers.member import STREAMED
from cenote_pipeline.readers.text.parsing import parse_text
from cenote_pipeline.settings import Settings


def chunk_text(
    text: str,
    content_type: ContentType | str | None = None,
    file_path: str | os.PathLike[str] | None = None,
    *,
    settings: Settings | None = None,
) -> list[str]:
    """The texts to embed for a string. `file_path` is never opened: it only hints at the type."""
    settings = settings or Settings()
    if content_type and content_type not in list(ContentType):
        raise ConfigurationError(
            f"content_type is {content_type!r}, but must be one of {', '.join(ContentType)}. "
            "For a file in another format, use chunk_file."
        )
    document = parse_text(text, content_type, file_path, settings)
    candidates = mark_rejections(document, cut(document, settings), settings)
    return [c.content for c in candidates if c.rejected in (None, "unreadable")]


def chunk_file(path: str | os.PathLike[str], *, settings: Settings | None = None) -> list[Chunk]:
    """The chunks of a file of any supported format. Raises `ReadError` as `read_document` does."""
    settings = settings or Settings()
    document = read_document(path, settings=settings)
    return chunks_of(document, mark_rejections(document, cut(document, settings), settings))


def read_document(path: str | os.PathLike[str], *, settings: Settings | None = None) -> Document:
    """A file's cleaned text and its structure. `ReadError` names the file and the cause."""
    settings, file = settings or Settings(), Path(path)
    try:
        claimed = claimed_type(file.name)
        if claimed in STREAMED:
            cause = "It holds several documents, and is none itself. A run reads its members."
            raise ReadError("unsupported", cause)
        check_file_size(file.stat().st_size, settings)
        document = extract(file.read_bytes(), claimed, settings)
    except ReadError as error:
        raise ReadError(error.code, error.cause, str(file)) from None
    except OSError as error:
        raise ReadError("inaccessible", f"{error.strerror}.", str(file)) from error
    return replace(
        document, id=file.name, source=str(file), read_hash=hash_content(document.content)
    )
