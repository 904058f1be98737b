"""One record of a file of records, once its fields have been picked."""

from typing import Any

import msgspec

from cenote_pipeline.document.builder import DocumentBuilder
from cenote_pipeline.document.cleaning import clean_text
from cenote_pipeline.document.joining import joined
from cenote_pipeline.document.model import Document
from cenote_pipeline.readers.formats import READERS
from cenote_pipeline.readers.text.detection import detect_with_reason
from cenote_pipeline.settings import Settings


class Record(msgspec.Struct):
    """As JSON, a record's bytes. Its version follows from these, and not from its labels."""

    texts: list[str]
    title: str
    metadata: dict[str, Any]


def read(data: bytes, settings: Settings) -> Document:
    """Each text as plain text, Markdown or HTML. A title that comes first is their heading."""
    record = msgspec.json.decode(data, type=Record)
    is_headed = record.texts[:1] == [record.title]
    builder = DocumentBuilder()
    builder.heading(record.title if is_headed else "", 1)
    head = builder.build("record", title=record.title, metadata=_cleaned(record.metadata))
    texts = filter(str.strip, record.texts[is_headed:])
    parts = [
        READERS[detect_with_reason(text, "").content_type].read(text, settings) for text in texts
    ]
    return joined(head, parts, lowered=len(head.blocks))


def _cleaned(value: Any) -> Any:
    """So that a filter finds a value however it was typed. PostgreSQL also refuses a NUL."""
    if isinstance(value, dict):
        return {clean_text(key): _cleaned(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_cleaned, value))
    return clean_text(value).strip() if isinstance(value, str) else value
