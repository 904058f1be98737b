"""A keyword search of one organization's live chunks. No index is kept, so none can be stale."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import polars as pl

from cenote_pipeline.lake.queries import retrying, scan_chunks
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.project.labels import clean_groups
from cenote_pipeline.reporting.passages import PASSAGE_TOKENS, passage_around
from cenote_pipeline.reporting.ranking import rank_by_keywords

_SHOWN = (
    *("id", "source_path", "chunk_number", "page_start", "page_end", "heading_path"),
    *("url", "acl", "language", "token_count", "content"),
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")


def search_chunks(
    store: OrganizationStore,
    query: str,
    limit: int,
    groups: Sequence[str] | None = None,
    with_passage: bool = False,
) -> list[dict[str, Any]]:
    """The best chunks among those that a member of `groups` may read; with None, among all."""
    readers = None if groups is None else clean_groups(groups)
    hits = retrying(lambda: _search(scan_chunks(store, groups=readers), query, limit))
    for hit in hits if with_passage else ():
        around = partial(passage_around, store, hit["id"], PASSAGE_TOKENS, readers)
        hit["passage"] = asdict(retrying(around))
    return [hit | {"best_sentence": _best_sentence(hit, query)} for hit in hits]


def _search(chunks: pl.LazyFrame, query: str, limit: int) -> list[dict[str, Any]]:
    ids = pl.Series(dtype=pl.String)

    def batches() -> Iterator[pl.DataFrame]:
        for batch in chunks.select("id", "content", "language").collect_batches():
            ids.append(batch["id"])
            yield batch

    (hits,) = rank_by_keywords(batches(), [query], limit)
    scores = {ids[row]: round(score, 3) for row, score in hits}
    found = chunks.filter(pl.col("id").is_in(list(scores))).select(_SHOWN).collect()
    rows = {row["id"]: row for row in found.iter_rows(named=True)}
    return [{"score": score, **rows[key]} for key, score in scores.items()]


def _best_sentence(hit: dict[str, Any], query: str) -> str:
    """The sentence that matches best, or else the first. Headings are shown apart."""
    path = hit["heading_path"]
    lines = [s for s in _SENTENCE_END.split(hit["content"]) if s.strip()]
    sentences = [s for s in lines if s != " > ".join(path) and s not in path] or lines
    frame = pl.DataFrame({"content": sentences}).with_columns(
        language=pl.lit(hit["language"], pl.String)
    )
    (best,) = rank_by_keywords([frame], [query], 1)
    return sentences[best[0][0] if best else 0].strip()
