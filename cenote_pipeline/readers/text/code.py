"""Source code, configuration and logs: one block, kept as it is."""

import re

from cenote_pipeline.document.builder import DocumentBuilder
from cenote_pipeline.document.model import Document
from cenote_pipeline.settings import Settings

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


def read(text: str, settings: Settings, language: str = "") -> Document:
    """Without a `language` from the file's name, the first line may declare one."""
    opening, builder = text[:200].lstrip(), DocumentBuilder()
    declared = (name for name, pattern in _OPENINGS.items() if re.match(pattern, opening))
    builder.code(text, language or next(declared, ""), fenced=False)
    return builder.build("code")
