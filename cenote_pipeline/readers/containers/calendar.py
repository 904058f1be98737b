"""Calendars and invitations in the iCalendar format (RFC 5545)."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from cenote_pipeline.document.builder import DocumentBuilder
from cenote_pipeline.document.model import Document
from cenote_pipeline.readers.damage import corrupt
from cenote_pipeline.settings import Settings

_BREAK, _FOLD = re.compile(r"\r+\n?"), re.compile(r"\n[ \t]")
_LINE = re.compile(r'(?m)^([\w-]++)((?:"[^"\n]*+"|[^":\n])*+):(.*)')
_PARAMETER = re.compile(r';([\w-]++)=(?:"([^"]*+)"|([^;]*+))')
_ESCAPE = re.compile(r"\\(.)")
_MOMENT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:T(\d\d)(\d\d)\d\d(Z?))?")
_ENTRIES = ("VEVENT", "VTODO", "VJOURNAL")
_ANSWERS = ("accepted", "declined", "tentative")


class _Field(NamedTuple):
    value: str
    parameters: dict[str, str]


_Entry = defaultdict[str, list[_Field]]


def read(text: str, settings: Settings) -> Document:
    """Each event under its title. A private one is only recorded."""
    if "END:VCALENDAR" not in text.upper():
        raise corrupt("calendar")
    builder = DocumentBuilder()
    for entry in _entries(text):
        if _text(entry, "CLASS").upper() in ("PRIVATE", "CONFIDENTIAL"):
            builder.remove("Hidden event")
            continue
        builder.heading(_text(entry, "SUMMARY") or "Event", 1)
        _write(builder, entry, _text(entry, "DESCRIPTION"))
    return builder.build("ics")


def write_invitation(
    builder: DocumentBuilder, text: str, subject: str, *, is_described: bool
) -> None:
    """A message that `is_described` has the event's description as its body already."""
    for entry in _entries(text):
        if (summary := _text(entry, "SUMMARY")) not in subject:
            builder.paragraph(summary)
        _write(builder, entry, "" if is_described else _text(entry, "DESCRIPTION"))


def _entries(text: str) -> Iterator[_Entry]:
    """Without what is nested in them, such as reminders."""
    open_parts: list[_Entry] = []
    for name, stated, value in _LINE.findall(_FOLD.sub("", _BREAK.sub("\n", text))):
        if (name := name.upper()) == "BEGIN":
            open_parts.append(defaultdict(list))
        elif name == "END" and open_parts:
            part = open_parts.pop()
            if value.strip().upper() in _ENTRIES:
                yield part
        elif open_parts:
            parameters = {key.upper(): a or b for key, a, b in _PARAMETER.findall(stated)}
            value = _ESCAPE.sub(lambda sign: "\n" if sign[1] in "nN" else sign[1], value)
            open_parts[-1][name].append(_Field(value.strip(), parameters))


def _write(builder: DocumentBuilder, entry: _Entry, description: str) -> None:
    moments = [*map(_moment, entry["DTSTART"]), *map(_last_moment, entry["DTEND"])]
    status = _text(entry, "STATUS").lower()
    facts = {
        "Status": "" if status == "confirmed" else status,
        "When": " to ".join(dict.fromkeys(moments)),
        "Due": ", ".join(map(_moment, entry["DUE"])),
        "Repeats": _text(entry, "RRULE").lower().removeprefix("freq=").replace(";", ", "),
        "Except": ", ".join(map(_moment, entry["EXDATE"])),
        "Where": _text(entry, "LOCATION"),
        "Organizer": ", ".join(map(_person, entry["ORGANIZER"])),
        "Invited": ", ".join(map(_person, entry["ATTENDEE"])),
    }
    builder.paragraph("\n".join(f"{name}: {fact}" for name, fact in facts.items() if fact))
    for paragraph in description.split("\n\n"):
        builder.paragraph(paragraph)


def _text(entry: _Entry, name: str) -> str:
    return " ".join(field.value for field in entry[name])


def _moment(field: _Field) -> str:
    def spelled(found: re.Match[str]) -> str:
        year, month, day, hour, minute, is_utc = found.groups()
        zone = "UTC" if is_utc else field.parameters.get("TZID", "")
        return f"{year}-{month}-{day}" + (f" {hour}:{minute} {zone}".rstrip() if hour else "")

    return _MOMENT.sub(spelled, field.value)


def _last_moment(end: _Field) -> str:
    """An event of whole days states the day after its last."""
    with suppress(ValueError, OverflowError):
        return (date.fromisoformat(end.value) - timedelta(days=1)).isoformat()
    return _moment(end)


def _person(field: _Field) -> str:
    name = field.parameters.get("CN") or re.sub("(?i)^mailto:", "", field.value)
    answer = field.parameters.get("PARTSTAT", "").lower()
    return f"{name} ({answer})" if answer in _ANSWERS else name
