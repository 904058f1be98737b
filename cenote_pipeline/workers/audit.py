"""The part of the blocking checks that reads text, for the rows of a few documents."""

from collections import defaultdict
from typing import Any

import msgspec

from cenote_pipeline.chunking.coverage import lost_spans
from cenote_pipeline.chunking.tokens import exact_counter
from cenote_pipeline.document.model import Candidate, hash_content
from cenote_pipeline.settings import Settings


class Row(msgspec.Struct, gc=False):
    document_id: str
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


def audit_documents(
    settings: Settings, item: tuple[dict[str, bytes | None], list[list[Any]]]
) -> list[tuple[str, str, str]]:
    """From documents by id and the columns of `Row`: each fault's document, check and wording."""
    texts, rows = item[0], list(map(Row, *item[1]))
    faults = []
    new = [row for row in rows if row.is_new]
    counts = exact_counter(settings.tokenizer)([row.content for row in new])
    for row, count in zip(new, counts, strict=True):
        if count > settings.chunk_size or count != row.token_count:
            fault = f"chunk {row.chunk_number} has {count} tokens, and claims {row.token_count}"
            faults.append((row.document_id, "token_bounds", fault))
    spans = defaultdict(list)
    for row in rows:
        spans[row.document_id].append(Candidate(row.content, row.char_start, row.char_end, 0))
        if hash_content(row.content) != row.content_hash:
            fault = f"the hash of chunk {row.chunk_number} is not that of its content"
            faults.append((row.document_id, "hashes_and_ids", fault))
    for document_id, encoded in texts.items():
        if encoded is None:
            faults.append(
                (document_id, "no_text_lost", "its text is missing from the lake's _state")
            )
        elif lost := lost_spans(_decode_text(encoded).content, spans[document_id]):
            fault = f"characters {lost[0][0]} to {lost[0][1]} are in no chunk and no rejection"
            faults.append((document_id, "no_text_lost", fault))
    return faults
