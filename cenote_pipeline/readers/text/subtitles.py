"""WebVTT and SRT: what was said and by whom, as paragraphs without times."""

import re
from collections.abc import Iterator
from dataclasses import replace
from html import unescape
from typing import NamedTuple

from cenote_pipeline.document.builder import DocumentBuilder
from cenote_pipeline.document.cleaning import clean_text
from cenote_pipeline.document.model import Document
from cenote_pipeline.readers.layout.scripts import space_between
from cenote_pipeline.readers.text import plain
from cenote_pipeline.settings import Settings

_TIME = r"(?:(\d{1,4}):)?(\d{1,2}):(\d{1,2})(?:[.,:](\d{1,3}))?"
# Speech may hold `10:00 -> 11:30` too, but not with seconds or with the whole arrow alone.
_TIMING = re.compile(
    rf"(?m)^[ \t]*+(?=\d++:\d++[.,:]\d|[\d: ]++--> *+[\d:]++ *+$)"
    rf"{_TIME}[ \t]*+--?>[ \t]*+{_TIME}.*$"
)
_VOICE = re.compile(r"<v(?:\.[^\s<>]*+)?[ \t]++([^<>]*+)>")
_TAG = re.compile(
    r"(?i)<rt>[^<]*+|</?(?:[biucv]|font|lang|ruby|rt)(?:[ .][^<>]*+)?>|<\d[\d:.]*+>|\{\\[^{}]*+\}"
)
_NAMED = re.compile(r"(?:>> ?|- ?)|(\w[\w .'-]{0,40}): ")
"""How a line says that someone else speaks, where there are no voice tags."""
_NOT_SPEECH = re.compile(r"(?s)(?<=\n\n)(?:NOTE|STYLE|REGION)(?=\s).*?(?:\n\n|\Z)")
"""WebVTT's other blocks, which begin only after a blank line."""
_SENTENCE_ENDS = tuple('.!?…。！？"”')
_PAUSE = 2  # seconds
_MOST_LINES = 10  # that a screen shows at once
_LONG_PAUSE = 10  # seconds
_LONG_PARAGRAPH = 500  # characters; the next one names its speaker again


class _Line(NamedTuple):
    speaker: str
    text: str


def read(text: str, settings: Settings, content_type: str) -> Document:
    text = clean_text(text)
    if not _TIMING.search(text) and not text.startswith("WEBVTT"):
        return replace(plain.read(text, settings), content_type=content_type)
    builder, speaker, said, length = DocumentBuilder(), "", "", 0
    for pause, line in _new_lines(text):
        named = None if line.speaker else _NAMED.match(line.text)
        now, words = (named[1] or "", line.text[named.end() :]) if named else line
        is_finished = said.endswith(_SENTENCE_ENDS)
        is_another = now != speaker if now else bool(named or (speaker and is_finished))
        is_due = is_finished and (pause >= _PAUSE or length > _LONG_PARAGRAPH)
        if not said or is_another or is_due or pause >= _LONG_PAUSE:
            builder.paragraph(f"{now}: {words}" if now else words)
            speaker, length = now, 0
        else:
            builder.extend(words, space_between(said, words))
        said, length = words or said, length + len(words)
    return builder.build(content_type)


def _new_lines(text: str) -> Iterator[tuple[float, _Line]]:
    """Each line with the seconds of silence before it. Roll-up captions show a line many times."""
    shown, last_end = list[_Line](), 0.0
    for start, end, body in _cues(text):
        lines, pause = list(_lines(body)), start - last_end
        repeated = 0 if pause >= _PAUSE else _overlap(shown, lines)
        for line in lines[repeated:]:
            yield pause, line
            pause = 0
        shown, last_end = lines or shown, end


def _overlap(shown: list[_Line], lines: list[_Line]) -> int:
    most = min(len(shown), len(lines), _MOST_LINES)
    return next((count for count in range(most, 0, -1) if shown[-count:] == lines[:count]), 0)


def _cues(text: str) -> Iterator[tuple[float, float, str]]:
    """Cues are found by their times, since people forget the blank lines or add more."""
    timings, is_webvtt = list(_TIMING.finditer(text)), text.startswith("WEBVTT")
    for timing, following in zip(timings, [*timings[1:], None], strict=False):
        body = text[timing.end() : following and following.start()]
        body = _NOT_SPEECH.sub("", body) if is_webvtt else body
        if following:
            before, _, last_line = body.removesuffix("\n").rpartition("\n")
            is_identifier = last_line.strip().isdigit() or before.endswith("\n")
            body = before if is_identifier else body
        yield _seconds(timing.groups()[:4]), _seconds(timing.groups()[4:]), body


def _lines(body: str) -> Iterator[_Line]:
    parts = ["", *_VOICE.split(body)]
    for speaker, words in zip(parts[::2], parts[1::2], strict=True):
        for line in _TAG.sub("", words).split("\n"):
            if line := " ".join(unescape(line).split()):
                yield _Line(unescape(speaker).strip(), line)


def _seconds(time: tuple[str | None, ...]) -> float:
    hours, minutes, seconds, fraction = (part or "0" for part in time)
    return int(hours) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction}")
