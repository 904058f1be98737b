"""The part of the blocking checks that reads text, for one document's rows."""

from typing import NamedTuple

import msgspec

from cenote_pipeline.model import Candidate, Document, hash_content
from cenote_pipeline.settings import Settings
from cenote_pipeline.tokens import exact_counter
from cenote_pipeline.validation.coverage import lost_spans


class Row(NamedTuple):
    chunk_number: int
    content: str
    content_hash: str
    token_count: int
    char_start: int
    char_end: int
    is_new: bool
    """It is live, and no earlier version's check has counted its text."""


class _Text(msgspec.Struct):
    content: str


_decode_text = msgspec.msgpack.Decoder(_Text).decode


def audit_document(settings: Settings, item: tuple[bytes, list[Row]]) -> list[tuple[str, str]]:
    """The check that each fault fails, and the fault."""
    encoded, rows = item[0], list(map(Row._make, item[1]))
    faults = []
    new = [row for row in rows if row.is_new]
    counts = exact_counter(settings.tokenizer)([row.content for row in new])
    for row, count in zip(new, counts, strict=True):
        if count > settings.chunk_size or count != row.token_count:
            fault = f"chunk {row.chunk_number} has {count} tokens, and claims {row.token_count}"
            faults.append(("token_bounds", fault))
    faults += [
        ("hashes_and_ids", f"the hash of chunk {row.chunk_number} is not that of its content")
        for row in rows
        if hash_content(row.content) != row.content_hash
    ]
    candidates = [Candidate(r.content, r.char_start, r.char_end, r.token_count) for r in rows]
    if lost := lost_spans(Document("", _decode_text(encoded).content), candidates):
        fault = f"characters {lost[0][0]} to {lost[0][1]} are in no chunk and no rejection"
        faults.append(("no_text_lost", fault))
    return faults
