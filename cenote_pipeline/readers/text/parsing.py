"""From a string of any content type to a `Document`."""

import os

from cenote_pipeline.document.model import ContentType, Document
from cenote_pipeline.readers.credentials import with_masked_links
from cenote_pipeline.readers.formats import READERS
from cenote_pipeline.readers.names import type_in_name
from cenote_pipeline.readers.text.detection import detect_content_type
from cenote_pipeline.settings import Settings


def parse_text(
    text: str,
    content_type: ContentType | str | None = None,
    file_path: str | os.PathLike[str] | None = None,
    settings: Settings | None = None,
) -> Document:
    """Clean a text and find its blocks. The path may say which language source code is in."""
    found = ContentType(content_type or detect_content_type(text, file_path))
    claimed = type_in_name(file_path or "")
    reader = READERS[claimed if claimed.startswith(found) else found]
    return with_masked_links(reader.read(text, settings or Settings()))
