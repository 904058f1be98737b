"""Each record of a file as a member, by the fields that `records` in `cenote.yaml` names."""

import json
import re
from collections.abc import Iterator
from hashlib import sha256
from typing import IO, Any

import msgspec

from cenote_pipeline.document.cleaning import clean_line
from cenote_pipeline.errors import ReadError
from cenote_pipeline.project.labels import clean_groups
from cenote_pipeline.project.model import RecordFields
from cenote_pipeline.readers.budget import Budget
from cenote_pipeline.readers.containers.member import Member
from cenote_pipeline.readers.containers.record import Record
from cenote_pipeline.sources.record_files import records_in

_LONGEST_ID = 1000
_HALF_A_CHARACTER = re.compile("[\ud800-\udc7f\udd00-\udfff]")
"""JSON can spell one, as where a text was cut inside an emoji. The rest stand for bad bytes."""
_encode = msgspec.json.Encoder(enc_hook=str).encode


def record_members(
    stream: IO[bytes], budget: Budget, fields: RecordFields, is_delimited: bool
) -> Iterator[Member]:
    names = fields.names
    for place, values in records_in(stream, is_delimited, names, budget):
        if isinstance(values, str):
            yield _failed(place, place, values)
            continue
        try:
            yield _member(place, {name: _value(values, name) for name in names}, fields)
        except UnicodeError:
            yield _failed(place, place, "has bytes that are no text in the file's encoding")
        except RecursionError:
            yield _failed(place, place, "is nested too deeply")


def _member(place: str, found: dict[str, Any], fields: RecordFields) -> Member:
    record = Record(
        texts=[_text(found[name]) for name in fields.text],
        title=_text(found.get(fields.title)),
        metadata={name: found[name] for name in fields.metadata if found[name] not in (None, "")},
    )
    data = _encode(record)
    name = _text(found[fields.id]).strip() if fields.id else sha256(data).hexdigest()[:16]
    if not name or len(name) > _LONGEST_ID:
        return _failed(place, place, f"has no usable id in the field {fields.id}")
    labels: dict[str, Any] = {}
    if url := _text(found.get(fields.url)).strip():
        labels["url"] = url if url.isprintable() else clean_line(url)
    _encode([name, labels, found.get(fields.acl)])  # Raises for bytes that were no text.
    if fields.acl:
        if (groups := _groups(found[fields.acl])) is None:
            problem = f"has no access list in the field {fields.acl} (a list, or names between `;`)"
            return _failed(name, place, problem, "no_acl")
        labels["acl"] = groups
    if all(found[name] is None for name in fields.text):
        problem = f"has none of the fields {', '.join(fields.text)}"
        return _failed(name, place, problem)._replace(labels=labels)
    return Member(name, [data], claimed="record", labels=labels)


def _failed(name: str, place: str, problem: str, code: str = "bad_record") -> Member:
    error = ReadError(code, f"The record at {place} {problem}. Mend it.")
    return Member(name, error=error, claimed="record")


def _value(values: Any, name: str) -> Any:
    """`user.name` looks inside an object, and `comments.body` inside each object of a list."""
    if isinstance(values, list):
        return [value for item in values if (value := _value(item, name)) is not None] or None
    if not isinstance(values, dict):
        return None
    outer, _, rest = name.partition(".")
    return values[name] if name in values else _value(values.get(outer), rest) if rest else None


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value if value.isascii() else _HALF_A_CHARACTER.sub("\ufffd", value)
    if isinstance(value, list):
        return "\n\n".join(filter(None, map(_text, value)))
    if isinstance(value, dict):
        return "\n".join(f"{key}: {text}" for key, own in value.items() if (text := _text(own)))
    if isinstance(value, bytes):
        return value.decode()
    return "" if value is None else str(value)


def _groups(value: Any) -> list[str] | None:
    """None where it is in doubt. A comma may part two names, or be part of one."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        try:
            value = json.loads(value)
        except ValueError:
            return None
    elif isinstance(value, str):
        value = None if "," in value else value.rstrip("; ").split(";")
    elif type(value) is int:
        value = [value]
    if not isinstance(value, list) or not all(type(name) in (str, int) for name in value):
        return None
    groups = clean_groups(map(str, value))
    return groups if all(name and name.isprintable() for name in groups) else None
