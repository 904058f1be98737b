"""JSON and JSON Lines that hold prose, as labelled text with a section for each record.

Configuration and data without prose stay code.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from cenote_pipeline.document.builder import DocumentBuilder
from cenote_pipeline.document.model import Document
from cenote_pipeline.readers.limits import too_deep
from cenote_pipeline.readers.text import code, docling
from cenote_pipeline.settings import Settings

# Numbers stay as they are typed, and a line break inside a string is forgiven.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)
# Outside strings: a comment, a fence around it all, or a comma after the last value.
_TYPED_BY_HAND = re.compile(
    r'(?s)("(?:[^"\\]|\\.)*+"?)|//[^\r\n]*+|/\*.*?(?:\*/|\Z)|```\w*+|,(?=\s*+[\]}])'
)
_WORD = re.compile(r"(?<!\S)[\"“(¿¡]?[^\W\d_][^\s\d_=/{}<>]*+(?!\S)")
_UNSPACED_LETTER = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]")
_CONFIGURATION_KEYS = {
    "$schema", "openapi", "swagger", "dependencies", "devDependencies", "compilerOptions",
    "manifest_version", "lockfileVersion", "definitions", "scripts", "configurations",
}  # fmt: skip
_TITLE_KEYS = ("title", "subject", "headline", "heading", "question", "name")
_ID_KEY = re.compile(r"(?i:_?(?:id|key|number|ts))|.+(?:_id|Id)")
_FEWEST_WORDS = 5  # in a string that counts as prose
_PROSE_SHARE = 0.4  # of all characters in keys and values
_PROSE_RECORDS = 1 / 3  # of a list's records
_LONGEST_HEADING = 150  # characters
_LARGEST_RECORD = 2000  # characters; a larger one is divided at its lists
_LONGEST_TOKEN = 2000  # characters without a space, as in an encoded picture
_MOST_NUMBERS = 100  # in a list; more are a vector


def read(text: str, settings: Settings) -> Document:
    value = _parse(text)
    if isinstance(value, dict) and value.get("schema_name") == "DoclingDocument":
        return docling.read(text, settings)  # Its keys were sorted, so its start did not tell.
    if not _holds_prose(value, settings.max_depth):
        return code.read(text, settings, "json")
    builder = DocumentBuilder()
    _write(builder, value, "", 1)
    return builder.build("json")


def _parse(text: str) -> Any:
    """The value, or the values of JSON Lines, where a broken line is a string. None for neither."""
    if (whole := _value(text)) is not text:
        return whole
    lines = (_value(line.strip().rstrip(",")) for line in re.split("[\r\n]", text))
    values = [value for value in lines if value != ""]
    return values if sum(isinstance(value, dict) for value in values) * 2 >= len(values) else None


def _value(text: str) -> Any:
    """The text itself if it is no JSON."""
    with suppress(ValueError):
        return _DECODER.decode(text)
    with suppress(ValueError):
        return _DECODER.decode(_TYPED_BY_HAND.sub(r"\1", text).strip() or '""')
    return text


def _holds_prose(value: Any, max_depth: int) -> bool:
    if isinstance(value, dict) and (
        _CONFIGURATION_KEYS & value.keys() or {"name", "version"} <= value.keys()
    ):
        return False
    prose = size = 0
    for path, leaf in _leaves(value):
        if len(path) > max_depth:
            raise too_deep(max_depth)
        size += len(leaf) + len("".join(path[-1:]))
        prose += len(leaf) * _is_prose(leaf)
    if prose > _PROSE_SHARE * size:
        return True
    # An export has many fields of its own around each short message.
    members = value.values() if isinstance(value, dict) else [value]
    records = [r for member in members if isinstance(member, list) for r in member if _is_nested(r)]
    with_prose = sum(map(_has_prose_field, records))
    is_enough = with_prose >= max(_PROSE_RECORDS * len(records), 1 + isinstance(value, dict))
    return is_enough and _size(records) * 2 > _size(value)


def _has_prose_field(value: Any) -> bool:
    """Prose in a list inside a record does not count: trees of rules have messages there."""
    if isinstance(value, dict):
        return any(map(_has_prose_field, value.values()))
    return isinstance(value, str) and _is_prose(value)


def _is_prose(text: str) -> bool:
    sample = text[:500]
    if not sample.isascii() and len(_UNSPACED_LETTER.findall(sample)) >= 2 * _FEWEST_WORDS:
        return True
    if sample.count(" ") < _FEWEST_WORDS - 1:
        return False
    words = len(_WORD.findall(sample))
    return words >= _FEWEST_WORDS and words * 3 >= len(sample.split()) * 2


def _write(builder: DocumentBuilder, value: Any, label: str, level: int) -> None:
    """The whole file is at level 1 and has a heading only if it states a title."""
    if isinstance(value, list):
        for item in value:
            if _is_nested(item) or level == 1:
                _write(builder, item, label, level + 1)
            else:
                _write_fields(builder, {label: item})
        return
    fields = dict(value) if isinstance(value, dict) else {"": value}
    is_large = level == 1 or _size(fields) > _LARGEST_RECORD
    parts = {
        key: fields.pop(key)
        for key in list(fields)
        if is_large and _has_records(fields[key], level)
    }
    builder.heading(_take_heading(fields, label, level), level)
    _write_fields(builder, fields)
    for key, part in parts.items():
        _write(builder, part, key, level + isinstance(part, dict))


def _has_records(value: Any, level: int) -> bool:
    if isinstance(value, list):
        return any(isinstance(item, dict) for item in value)
    return isinstance(value, dict) and (level == 1 or _size(value) > _LARGEST_RECORD)


def _take_heading(fields: dict[str, Any], label: str, level: int) -> str:
    """A record's title or id. Its place in the list would change with each record before it."""
    short = [
        key
        for key, value in fields.items()
        if isinstance(value, str) and 0 < len(value.strip()) <= _LONGEST_HEADING and len(fields) > 1
    ]
    by_name = {key.lower(): key for key in short}
    if title := next((by_name[name] for name in _TITLE_KEYS if name in by_name), None):
        return f"{label}: {fields.pop(title)}" if label else str(fields.pop(title))
    if level == 1:
        return ""
    if key := next(filter(_ID_KEY.fullmatch, short), None):
        return f"{f'{label} / ' if label else ''}{key}: {fields.pop(key)}"
    return label or "Record"


def _write_fields(builder: DocumentBuilder, fields: dict[str, Any]) -> None:
    lines = []
    for path, text in _leaves(fields):
        label = " / ".join(filter(None, path))
        if isinstance(text, _NoText):
            builder.remove(f"{label}: {text}")
        elif text := text.strip():
            lines.append(f"{label}: {text}" if label else text)
    for paragraph in re.split(r"\n[ \t\r]*+\n", "\n".join(lines)):
        builder.paragraph(paragraph)


class _NoText(str):
    """What stands for a value that nobody would read."""


def _leaves(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each value as text, behind the keys that lead to it. A list of short values is one."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, (*path, key))
    elif isinstance(value, list) and all(isinstance(i, str) and " " not in i for i in value):
        is_vector = len(value) > _MOST_NUMBERS and not any(i[-1:].isalpha() for i in value)
        yield path, _NoText(f"[{len(value)} numbers]") if is_vector else ", ".join(value)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, path)
    elif isinstance(value, bool):
        yield path, str(value).lower()
    elif value is not None:
        is_encoded = len(value) > _LONGEST_TOKEN and value.isascii() and " " not in value
        yield path, _NoText(f"[{len(value)} encoded characters]") if is_encoded else value


def _is_nested(value: Any) -> bool:
    return isinstance(value, dict | list)


def _size(value: Any) -> int:
    return sum(len(text) for _, text in _leaves(value))
