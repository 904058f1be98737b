"""What a worker does with one document. Each result is ready to be stored."""

import json
import time
from datetime import UTC, datetime
from hashlib import sha256
from statistics import fmean
from typing import Any

import msgspec

from cenote_pipeline.chunking import candidates_of, cut
from cenote_pipeline.errors import ReadError
from cenote_pipeline.extraction import extract
from cenote_pipeline.model import Candidate, Document, Removal, hash_content
from cenote_pipeline.pipeline.workers.plugins import run_chunker, run_reader, run_step
from cenote_pipeline.project.model import Plugins
from cenote_pipeline.settings import Settings
from cenote_pipeline.tokens import fast_counter
from cenote_pipeline.validation.rejections import mark_rejections

decode_document = msgspec.msgpack.Decoder(Document).decode
_encode_lines = msgspec.json.Encoder().encode_lines


def read_file(settings: Settings, plugins: Plugins, file: tuple[bytes, str]) -> dict[str, Any]:
    """A file's bytes and its hint, as a row of `texts`."""
    started = time.perf_counter()
    return text_row(read_with_plugins(*file, settings, plugins), started)


def read_with_plugins(data: bytes, hint: str, settings: Settings, plugins: Plugins) -> Document:
    if hint.startswith("plugin "):
        document = run_reader(hint.removeprefix("plugin "), plugins, data, settings)
    else:
        document = extract(data, hint, settings)
    return _run_steps(plugins, document)


def refine_text(plugins: Plugins, encoded: bytes) -> dict[str, Any]:
    """A text whose file cannot be read again, after the steps, as a row of `texts`."""
    return text_row(_run_steps(plugins, decode_document(encoded)), time.perf_counter())


def _run_steps(plugins: Plugins, document: Document) -> Document:
    for step in plugins.steps:
        document = run_step(step, plugins, document)
    if not document.content.strip() and not document.removed:
        raise ReadError("blank", "No text is left of it.")
    return document


def text_row(document: Document, started: float) -> dict[str, Any]:
    encoded = msgspec.msgpack.encode(document)
    scanned = [page.ocr_confidence for page in document.pages if page.ocr_confidence is not None]
    metadata = document.metadata and json.loads(msgspec.json.encode(document.metadata))
    return {
        "text_key": sha256(encoded).hexdigest()[:32],
        "document": encoded,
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
        "own_metadata": json.dumps(metadata) if metadata else None,
        "read_ms": _milliseconds(started),
    }


def cut_with_plugins(document: Document, settings: Settings, plugins: Plugins) -> list[Candidate]:
    if plugins.chunker:
        chunks = run_chunker(plugins.chunker, plugins, document)
        return mark_rejections(document, candidates_of(document, chunks, settings), settings)
    return mark_rejections(document, cut(document, settings), settings)


def chunk_document(settings: Settings, plugins: Plugins, text: tuple[str, bytes]) -> bytes:
    """A text's key and its document, as rows of `candidates` in JSON Lines."""
    started, document = time.perf_counter(), decode_document(text[1])
    candidates = cut_with_plugins(document, settings, plugins)
    if not candidates and not document.removed:
        candidates = [Candidate("", 0, 0, 0, rejected="empty")]
    rows = [_candidate_row(document, *numbered) for numbered in enumerate(candidates)]
    if document.removed:
        sizes = fast_counter(settings.tokenizer)([removal.text for removal in document.removed])
        rows += map(_removal_row, document.removed, sizes)
    shared = {"text_key": text[0], "chunk_ms": _milliseconds(started)}
    for row in rows:
        row |= shared
    return _encode_lines(rows)


def _candidate_row(document: Document, number: int, candidate: Candidate) -> dict[str, Any]:
    row: dict[str, Any] = {
        "chunk_number": number,
        "content": candidate.content,
        "content_hash": hash_content(candidate.content),
        "token_count": candidate.size,
        "char_start": candidate.start,
        "char_end": candidate.end,
        "heading_path": candidate.headings,
        "section_level": candidate.level,
        "cut": candidate.cut,
        "reason": candidate.rejected,
    }
    if (first := document.page_at(candidate.start)) and (
        last := document.page_at(candidate.end - 1)
    ):
        scanned = [p.ocr_confidence for p in (first, last) if p.ocr_confidence is not None]
        row |= {"page_start": first.number, "page_end": max(first.number, last.number)}
        row["ocr_confidence"] = min(scanned, default=None)
    return row


def _removal_row(removal: Removal, size: int) -> dict[str, Any]:
    return {
        "content": removal.text,
        "content_hash": hash_content(removal.text),
        "token_count": size,
        "char_start": removal.offset,
        "char_end": removal.offset,
        "page_start": removal.page,
        "page_end": removal.page,
        "heading_path": (),
        "reason": removal.reason,
    }


def _in_utc(moment: datetime | None) -> datetime | None:
    """A time without a zone is taken as UTC, so that every machine gives the same row."""
    if moment is None or not 1 < moment.year < 9999:
        return None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _milliseconds(started: float) -> float:
    return round((time.perf_counter() - started) * 1000, 2)
