"""The user's questions for `tune`: reading them, and finding their answers in the lake."""

import csv
import io
import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from cenote_pipeline.errors import ConfigurationError
from cenote_pipeline.readers.text.decoding import decode
from cenote_pipeline.search.terms import words_of

_PHRASE_WORDS = 3
_PASSAGE_KEYS = ("passage", "quotes")
_DECLARATION = re.compile(r'(?i)"?sep=([^"])"?[,;\t ]*')
"""The first line by which Excel is told the delimiter."""
_SHAPE = 'Each needs a "question", and the "passage" or the "document" that answers it.'


@dataclass(frozen=True)
class Question:
    line: int
    text: str
    document: str
    phrases: frozenset[str]
    """Every three words in a row of its passages, so that a passage need not be quoted exactly."""
    sources: frozenset[str] = frozenset()
    """The `text_key` of each text that answers it."""


def read_questions(file: Path) -> list[Question]:
    """From JSON Lines, a JSON list, or CSV with a header."""
    text = (decode(file.read_bytes()) or "").rstrip()
    rows = _json_rows(file, text) if text.lstrip().startswith(("{", "[")) else _csv_rows(file, text)
    questions = [_question(file, line, row) for line, row in rows]
    if not questions:
        raise ConfigurationError(f"{file} has no questions, as JSON Lines or CSV. {_SHAPE}")
    return questions


def spell(texts: Sequence[str]) -> pl.Series:
    """Each text's words, with one space around each, for a phrase to be looked up in."""
    text = pl.lit(pl.Series(texts, dtype=pl.String))
    return pl.select(" " + words_of(text).list.join(" ") + " ").to_series()


def locate(
    questions: list[Question], entries: pl.DataFrame, texts: Iterable[tuple[str, str]]
) -> tuple[list[Question], list[dict[str, Any]]]:
    """The questions with their `sources`, and the `line` and `reason` of those that have none."""
    holders = _holders({phrase for q in questions for phrase in q.phrases}, texts)
    paths = dict(entries.select("source_path", "text_key").iter_rows())
    located, left_out = [], []
    for question in questions:
        named = _named(question.document, paths) if question.document else None
        found = _in_sources(question, named, holders)
        if found.sources:
            located.append(found)
        else:
            missing = "document" if named == set() else "passage"
            place = "its document" if named else "the lake"
            left_out.append({"line": question.line, "reason": f"Its {missing} is not in {place}."})
    return located, left_out


def _in_sources(
    question: Question, named: set[str] | None, holders: dict[str, set[str]]
) -> Question:
    """The texts with most of the passage answer it, if that is at least half."""
    if not question.phrases:
        return replace(question, sources=frozenset(named or ()))
    counts = Counter(
        key
        for phrase in question.phrases
        for key in holders[phrase]
        if named is None or key in named
    )
    most = max(counts.values(), default=0)
    if 2 * most < len(question.phrases):
        return question
    sources = frozenset(key for key, count in counts.items() if count == most)
    # What no chunk could hold, such as a typing error, must not count as missed.
    phrases = frozenset(phrase for phrase in question.phrases if holders[phrase] & sources)
    return replace(question, sources=sources, phrases=phrases)


def _holders(phrases: set[str], texts: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    holders: dict[str, set[str]] = defaultdict(set)

    def look_in(batch: dict[str, str]) -> None:
        found = spell(list(batch.values())).str.extract_many(sorted(phrases), overlapping=True)
        for key, own in zip(batch, found.list.unique().to_list(), strict=True):
            for phrase in own:
                holders[phrase].add(key)

    batch, size = {}, 0
    for key, text in texts if phrases else ():
        batch[key], size = text, size + len(text)
        if size > 8_000_000:
            look_in(batch)
            batch, size = {}, 0
    if batch:
        look_in(batch)
    return holders


def _named(document: str, paths: dict[str, str]) -> set[str]:
    """The text at that `source_path`, or else those whose path ends so."""
    path = unicodedata.normalize("NFC", document).replace("\\", "/").removeprefix("./")
    if path in paths:
        return {paths[path]}
    return {key for other, key in paths.items() if other.endswith(f"/{path}")}


def _question(file: Path, line: int, row: Any) -> Question:
    fields = {str(k).strip().lower(): v for k, v in row.items()} if isinstance(row, dict) else {}
    given: Any = next((fields[key] for key in _PASSAGE_KEYS if fields.get(key)), [])
    passages = given if isinstance(given, list) else [given]
    text, document = fields.get("question") or "", fields.get("document") or ""
    if all(isinstance(value, str) for value in (text, document, *passages)):
        phrases = frozenset(phrase for own in spell(passages) for phrase in _phrases(own.split()))
        if text.strip() and (phrases or document.strip()):
            return Question(line, text, document.strip(), phrases)
    raise ConfigurationError(f"{file}, line {line}, is no question. {_SHAPE}")


def _phrases(words: list[str]) -> Iterator[str]:
    for start in range(max(len(words) - _PHRASE_WORDS + 1, bool(words))):
        yield f" {' '.join(words[start : start + _PHRASE_WORDS])} "


def _json_rows(file: Path, text: str) -> Iterator[tuple[int, Any]]:
    line = 1
    try:
        if text.lstrip().startswith("["):
            yield from enumerate(json.loads(text), 1)
            return
        for line, source in enumerate(text.split("\n"), 1):
            if source.strip():
                yield line, json.loads(source)
    except json.JSONDecodeError as error:
        place = f"{file}, line {line + error.lineno - 1}"
        raise ConfigurationError(f"{place}, is not JSON: {error.msg}.") from None


def _csv_rows(file: Path, text: str) -> Iterator[tuple[int, Any]]:
    lines = io.StringIO(text, newline="").readlines()
    filled = [line.strip("\r\n") for line in lines if line.strip()] or [""]
    declared = _DECLARATION.fullmatch(filled[0])
    delimiter = declared[1] if declared else max(",;\t", key=filled[0].count)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows = islice((row for row in reader if "".join(row).strip()), bool(declared), None)
    try:
        names = next(rows, [])
        yield from ((reader.line_num, dict(zip(names, row, strict=False))) for row in rows)
    except csv.Error as error:
        raise ConfigurationError(f"{file}, line {reader.line_num}, is not CSV: {error}.") from None
