"""The line that leads each chunk of a document, from the template in `document_context`."""

import re
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from cenote_pipeline.chunking.headings import shortened
from cenote_pipeline.chunking.limits import Limits
from cenote_pipeline.document.cleaning import clean_line
from cenote_pipeline.document.model import Document
from cenote_pipeline.settings import PLACEHOLDER

Given = dict[str, Any]
"""Values by placeholder that come from a document's place and labels, and not from its text."""

# While the punctuation is tidied, these stand for the values, which must keep their own.
_ABSENT, _PRESENT = "\x00", "\x01"
_SEPARATOR = r"(?:\s*(?:[,;|/\\·•–—→，、；｜／،]|(?<!<.)>|(?<=\s)(?:--?|[&+])(?!\S)|\.(?=\s)))"
_PARTS = re.compile(rf"({_SEPARATOR}|[()\[\]“”„«»\"（）【】「」])")
_STRAY = re.compile(
    rf"\(\s*\)|\[\s*\]|“”|„“|«\s*»|\"\"|（）|【】|「」"
    rf"|(?:^|(?<=[(\[（]))\s*(?:{_SEPARATOR}|[:：])"
    rf"|(?:{_SEPARATOR}|[:：]\s*)(?={_SEPARATOR}|\s*(?:[)\]）]|$))"
)
_ABSENT_WORD = re.compile(rf"(?<!\S)[^\s{_PRESENT}]*{_ABSENT}[^\s{_PRESENT}]*(?!\S)")
"""With what clings to it, as in `v{metadata.version}`."""


def context_line(template: str, document: Document, given: Given | None, limits: Limits) -> str:
    """With the blank line after it; nothing if no placeholder has a value."""
    given = _from_file(document) if given is None else given
    document = replace(document, title=given.get("title") or document.title)
    values = [_value(name, document, given, limits) for name in PLACEHOLDER.findall(template)]
    line = shortened(_filled(template, values), limits, limits.size // 4)
    return f"{line}\n\n" if line else ""


def _from_file(document: Document) -> Given:
    path = PurePath(document.source or document.id)
    return {"name": path.name, "folder": path.parent.name}


def _value(name: str, document: Document, given: Given, limits: Limits) -> str:
    if name == "about":
        from cenote_pipeline.chunking.about import about  # Its patterns take a while to compile.

        value: Any = about(document, limits.measure)
    elif name == "title":
        value = document.title
    elif name.startswith("metadata.") and name not in given:
        value = document.metadata.get(name.removeprefix("metadata."))
    else:
        value = given.get(name)
    items = value if isinstance(value, list) else [value]
    words = (str(item) for item in items if item is not None and not isinstance(item, dict | list))
    return clean_line(", ".join(words))


def _filled(template: str, values: list[str]) -> str:
    """A part between separators goes, words and all, if none of its values is there."""
    if values and not any(values):
        return ""
    marks = iter(_PRESENT if value else _ABSENT for value in values)
    line = PLACEHOLDER.sub(lambda _: next(marks), clean_line(template))
    if _ABSENT in line:
        parts = (p for p in _PARTS.split(line) if _PRESENT in p or _ABSENT not in p)
        line = "".join(_ABSENT_WORD.sub("", part) for part in parts)
        line = re.sub(f"{_ABSENT}[:._-]|[._-]?{_ABSENT}", "", line)
        while (tidier := _STRAY.sub("", line)) != line:
            line = tidier
        line = re.sub(r" +(?=[,;)\]])|(?<=[(\[]) +", "", " ".join(line.split()))
    present = filter(None, values)
    return re.sub(_PRESENT, lambda _: next(present), line)
