"""What a worker does with one document. Each result is ready to be stored."""

import json
import time
from dataclasses import fields
from datetime import UTC, datetime
from hashlib import sha256
from statistics import fmean
from typing import Any

import msgspec
from msgspec.structs import astuple

from cenote_pipeline.chunking import candidates_of, cut
from cenote_pipeline.chunking.anchors import anchors_of
from cenote_pipeline.chunking.context import Given
from cenote_pipeline.chunking.doubt import doubts_of
from cenote_pipeline.chunking.references import references_of
from cenote_pipeline.chunking.rejections import mark_rejections
from cenote_pipeline.chunking.tokens import fast_counter
from cenote_pipeline.document.encoding import decode_document, encode_document
from cenote_pipeline.document.model import Candidate, Document, Removal, hash_content
from cenote_pipeline.document.tables.blocks import first_rows_in_doubt
from cenote_pipeline.errors import ReadError
from cenote_pipeline.project.model import Plugins
from cenote_pipeline.readers.paged import GetPages, every_page
from cenote_pipeline.readers.reading import extract_with_members
from cenote_pipeline.readers.text.stated_acl import stated_acl
from cenote_pipeline.settings import Settings
from cenote_pipeline.workers.plugin_readers import readers_with
from cenote_pipeline.workers.plugins import run_chunker, run_step


class CandidateRow(msgspec.Struct, gc=False):
    """The columns of `candidates` that differ inside a document."""

    content: str
    content_hash: str
    token_count: int
    char_start: int
    char_end: int
    reason: str | None
    page_start: int | None = None
    page_end: int | None = None
    ocr_confidence: float | None = None
    chunk_number: int | None = None
    heading_path: str = "[]"
    """As JSON, from which Polars builds lists ten times as fast as from Python's."""
    section_level: int | None = None
    cut: str | None = None
    anchor: str | None = None
    doubt: str | None = None
    boxes: str = "[]"
    links: str = "[]"
    """Both as JSON too."""


def read_file(
    settings: Settings,
    plugins: Plugins,
    file: tuple[bytes, str],
    get_pages: GetPages = every_page,
    earlier_seconds: float = 0,
) -> dict[str, Any]:
    """A file's bytes and its `claimed_type`, as a row of `texts`. Its members are `attached`."""
    started, readers = time.perf_counter() - earlier_seconds, readers_with(plugins)
    document, members, unpacked = extract_with_members(*file, settings, readers, get_pages)
    row = {"content_type": document.content_type, "attached": members, "unpacked": unpacked}
    try:
        return row | text_row(_run_steps(plugins, document), started)
    except ReadError as error:
        if error.code == "blank" and members:
            return row
        raise


def refine_text(plugins: Plugins, encoded: bytes) -> dict[str, Any]:
    """A text whose file cannot be read again, after the steps, as a row of `texts`."""
    return text_row(_run_steps(plugins, decode_document(encoded)), time.perf_counter())


def _run_steps(plugins: Plugins, document: Document) -> Document:
    for step in plugins.steps:
        document = run_step(step, plugins, document)
    if not document.content.strip() and not document.removed:
        raise ReadError("blank", "No text is left of it.")
    return document


def text_key(document: Document) -> str:
    """A digest of the fields that hold something, so that a new, empty one changes no key."""
    stated = {f.name: value for f in fields(document) if (value := getattr(document, f.name))}
    for name in stated.keys() & {"blocks", "pages", "removed"}:
        columns = zip(*map(astuple, stated[name]), strict=True)
        stated[name] = [(place, column) for place, column in enumerate(columns) if any(column)]
    return sha256(msgspec.msgpack.encode(stated)).hexdigest()[:32]


def text_row(document: Document, started: float) -> dict[str, Any]:
    stated = [document.ocr_confidence, *(page.ocr_confidence for page in document.pages)]
    scanned = [confidence for confidence in stated if confidence is not None]
    metadata = document.metadata and json.loads(msgspec.json.encode(document.metadata))
    return {
        "text_key": text_key(document),
        "document": encode_document(document),
        "content_type": document.content_type,
        "type_confidence": document.type_confidence,
        "language": document.language,
        "title": document.title,
        "author": document.author,
        "created": _in_utc(document.created),
        "modified": _in_utc(document.modified),
        "pages": max((page.number for page in document.pages), default=None),
        "characters": len(document.content),
        "ocr_confidence": fmean(scanned) if scanned else None,
        "tables_in_doubt": len(first_rows_in_doubt(document.blocks)),
        "own_metadata": json.dumps(metadata) if metadata else None,
        "own_acl": stated_acl(document),
        "read_ms": _milliseconds(started),
    }


def cut_with_plugins(
    document: Document, settings: Settings, plugins: Plugins, given: Given | None = None
) -> list[Candidate]:
    if plugins.chunker:
        chunks = run_chunker(plugins.chunker, plugins, document)
        return mark_rejections(document, candidates_of(document, chunks, settings), settings)
    return mark_rejections(document, cut(document, settings, given), settings)


def chunk_document(
    settings: Settings, plugins: Plugins, text: tuple[bytes, str | None]
) -> tuple[list[tuple[Any, ...]], float]:
    """From a document and its `context_labels`: each `CandidateRow`, and the milliseconds.

    The rows are plain tuples, which are quickest to send.
    """
    started, document = time.perf_counter(), decode_document(text[0])
    candidates = cut_with_plugins(document, settings, plugins, json.loads(text[1] or "{}"))
    if not candidates and not document.removed:
        candidates = [Candidate("", 0, 0, 0, rejected="empty")]
    rows = [_candidate_row(document, *numbered) for numbered in enumerate(candidates)]
    for row, anchor in zip(rows, anchors_of(document, candidates), strict=False):
        row.anchor = anchor
    for row, doubt in zip(rows, doubts_of(document, candidates), strict=True):
        row.doubt = doubt
    if document.spots or document.links:
        for row, (boxes, links) in zip(rows, references_of(document, candidates), strict=True):
            row.boxes, row.links = _as_json(boxes), _as_json(links)
    if document.removed:
        sizes = fast_counter(settings.tokenizer)([removal.text for removal in document.removed])
        rows += map(_removal_row, document.removed, sizes)
    return list(map(astuple, rows)), _milliseconds(started)


def _candidate_row(document: Document, number: int, candidate: Candidate) -> CandidateRow:
    return CandidateRow(
        candidate.content,
        hash_content(candidate.content),
        candidate.size,
        candidate.start,
        candidate.end,
        candidate.rejected,
        *_pages(document, candidate),
        number,
        _as_json(candidate.headings),
        candidate.level,
        candidate.cut,
    )


def _pages(document: Document, candidate: Candidate) -> tuple[int | None, int | None, float | None]:
    """The first and the last, and the lower of their OCR confidences."""
    first = document.page_at(candidate.start)
    if not first or not (last := document.page_at(candidate.end - 1)):
        return None, None, None
    scanned = [p.ocr_confidence for p in (first, last) if p.ocr_confidence is not None]
    return first.number, max(first.number, last.number), min(scanned, default=None)


def _removal_row(removal: Removal, size: int) -> CandidateRow:
    text, at, page = removal.text, removal.offset, removal.page
    row = CandidateRow(text, hash_content(text), size, at, at, removal.reason, page, page)
    row.boxes = _as_json(removal.boxes)
    return row


def _as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _in_utc(moment: datetime | None) -> datetime | None:
    """A time without a zone is taken as UTC, so that every machine gives the same row."""
    if moment is None or not 1 < moment.year < 9999:
        return None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _milliseconds(started: float) -> float:
    return round((time.perf_counter() - started) * 100_000) / 100
