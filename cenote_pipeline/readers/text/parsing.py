"""From a string of any content type to a `Document`."""

import os
import re

from cenote_pipeline.document.builder import DocumentBuilder
from cenote_pipeline.document.cleaning import clean_text
from cenote_pipeline.document.model import ContentType, Document
from cenote_pipeline.readers.text.code_languages import language_of
from cenote_pipeline.readers.text.detection import detect_content_type
from cenote_pipeline.settings import SETTINGS

_OPENINGS = {
    "python": r"#!.*python",
    "javascript": r"#!.*node",
    "ruby": r"#!.*ruby",
    "perl": r"#!.*perl",
    "bash": r"#!.*sh\b",
    "php": r"<\?php",
    "xml": r"<\?xml",
    "json": r"\[?\s*\{\s*\"",
}


def parse_text(
    text: str,
    content_type: ContentType | str | None = None,
    file_path: str | os.PathLike[str] | None = None,
    *,
    language: str = "",
    max_depth: int = SETTINGS["max_depth"]["default"],
) -> Document:
    """Clean a text and find its blocks. `language` is that of source code without a path."""
    # Each parser is imported on first use, so that a process loads only those it needs.
    match ContentType(content_type or detect_content_type(text, file_path)):
        case ContentType.MARKDOWN:
            from cenote_pipeline.readers.text.markdown import parse_markdown

            return parse_markdown(clean_text(text), max_depth)
        case ContentType.HTML:
            from cenote_pipeline.readers.text.html import parse_html

            return parse_html(text, max_depth)
        case ContentType.CODE:
            builder = DocumentBuilder()
            language = language or language_of(file_path or "") or _declared_language(text)
            builder.code(text, language, fenced=False)
            return builder.build(ContentType.CODE.value)
        case ContentType.PLAIN:
            from cenote_pipeline.readers.text.plain import parse_plain

            return parse_plain(clean_text(text))


def _declared_language(code: str) -> str:
    opening = code[:200].lstrip()
    return next((name for name, pattern in _OPENINGS.items() if re.match(pattern, opening)), "")
