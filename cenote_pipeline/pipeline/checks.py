"""The checks of a draft. They read the parts that would be published, not what made them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

import polars as pl

from cenote_pipeline.errors import ReadError
from cenote_pipeline.lake.buckets import scan_bucket, split_buckets
from cenote_pipeline.lake.draft import Draft
from cenote_pipeline.lake.duplicates import TWIN_METADATA, repeated, twin_columns
from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.pipeline.resources import Baseline, Caches, Workers
from cenote_pipeline.pipeline.stages.typed_documents import HAS_TEXT
from cenote_pipeline.settings import Settings
from cenote_pipeline.workers.audit import Row, audit_documents


@dataclass(frozen=True)
class Check:
    meaning: str
    blocking: bool = True


CHECKS = {
    "token_bounds": Check("No chunk exceeds chunk_size, as recounted by the tokenizer itself."),
    "no_duplicates": Check("No two chunks have the same text for the same readers."),
    "hashes_and_ids": Check("Each content_hash is that of its content, and each id is unique."),
    "no_text_lost": Check("Each character of each document is in a chunk or in a rejection."),
    "documents_kept": Check("No source loses all its documents, or most, without allow_deletes."),
    "no_failed_files": Check("Every file of a supported format could be read.", blocking=False),
    "access_not_widened": Check("No document gains a reader, and no list is held.", blocking=False),
    "no_sharp_change": Check("The version is much like the one before.", blocking=False),
}
_OF_CHUNKS = ("token_bounds", "no_duplicates", "hashes_and_ids", "no_text_lost")
_GROUP_CHARACTERS = 200_000
"""Documents are audited some at a time, since the recount is quick only for many texts."""

_Group = tuple[dict[str, str], Any, int]
Faults = dict[str, list[str]]
"""What each check found. A check that found nothing has passed."""


def check_chunks(draft: Draft, baseline: Baseline, caches: Caches, workers: Workers) -> Faults:
    """The four checks of the chunks. Rows that the live version has were checked in their day."""
    faults: Faults = {name: [] for name in _OF_CHUNKS}
    if draft.manifest is (live := baseline.manifest):
        return faults
    is_counted = live and live.recipe == draft.manifest.recipe and caches.is_trusted
    groups = _groups(draft, caches, counted=live if is_counted else None)
    with ThreadPoolExecutor(1) as thread:  # The scans fill the time that the workers take to start.
        scanned = thread.submit(_scan, caches.store, draft.manifest, workers.settings)
        for check, fault in _audit(groups, draft.touched.len(), workers):
            faults[check].append(fault)
    return {name: sorted(faults[name] + scanned.result().get(name, [])) for name in faults}


def _scan(store: OrganizationStore, draft: Manifest, settings: Settings) -> Faults:
    """What the columns of the whole table show."""
    # A chunk's own `metadata` also has what the document says of itself, which does not count.
    given = store.scan(draft, "catalogue").select("document_id", TWIN_METADATA)
    chunks = store.scan(draft, "chunks").drop("metadata")
    twins = ["content_hash", *twin_columns(settings.dedup_scope)]
    same_text = chunks.filter(repeated(chunks)).join(given, "document_id", maintain_order="left")
    same_id = chunks.filter(repeated(chunks, "id"))
    too_large = chunks.filter(pl.col("token_count") > settings.chunk_size)
    return {
        "no_duplicates": _repeats(same_text, twins, "repeats another"),
        "hashes_and_ids": _repeats(same_id, ["id"], "has the id of another"),
        "token_bounds": _name(too_large, "is over the size"),
    }


def _audit(groups: Iterator[_Group], total: int, workers: Workers) -> Iterator[tuple[str, str]]:
    """What the workers find in the texts of the touched documents: each check and its fault."""
    task, done = partial(audit_documents, workers.settings), 0
    for results in workers.work_through(task, groups):
        for paths, result in results:
            if isinstance(result, ReadError):
                fault = f"it could not be checked. {result.cause}"
                result = [(document_id, "no_text_lost", fault) for document_id in paths]
            yield from ((check, f"{paths[owner]}: {fault}") for owner, check, fault in result)
            done += len(paths)
        workers.progress("Checking", done, total)


def _repeats(suspects: pl.LazyFrame, key: list[str], fault: str) -> list[str]:
    return _name(suspects.filter(~pl.struct(key).is_first_distinct()), fault)


def _name(chunks: pl.LazyFrame, fault: str) -> list[str]:
    rows = chunks.select("source_path", "chunk_number").collect(engine="streaming")
    return [f"{path}: chunk {number} {fault}" for path, number in rows.iter_rows()]


def _groups(draft: Draft, caches: Caches, counted: Manifest | None) -> Iterator[_Group]:
    """Some touched documents' paths, and their texts and rows, bucket by bucket."""
    count = len(draft.manifest.parts["chunks"])
    catalogue = caches.store.scan(draft.manifest, "catalogue").filter(HAS_TEXT)
    listed = catalogue.select("document_id", "source_path", "text_key", "characters").collect()
    # Inside the scan, this filter would build its set anew for each part.
    touched = listed.join(draft.touched.to_frame("document_id"), on="document_id", how="semi")
    buckets = {n: own for n, own in enumerate(split_buckets(touched, count)) if own.height}
    for (bucket, entries), packed in zip(
        buckets.items(), caches.texts.get_each([*buckets.values()]), strict=True
    ):
        texts = dict(zip(packed["text_key"].to_list(), packed["document"].to_list(), strict=True))
        rows = _rows(caches.store, draft, counted, bucket, entries["document_id"]).sort(
            "document_id"
        )
        owners, *_ = columns = [column.to_list() for column in rows]
        for group in _in_groups(entries.sort("document_id")):
            own = slice(bisect_left(owners, group[0][0]), bisect_right(owners, group[-1][0]))
            paths = {document_id: path for document_id, path, _, _ in group}
            found = {document_id: texts.get(key) for document_id, _, key, _ in group}
            size = 2 * sum(characters for *_, characters in group)
            yield paths, (found, [column[own] for column in columns]), size


def _in_groups(entries: pl.DataFrame) -> Iterator[list[tuple[Any, ...]]]:
    numbers = iter(entries["characters"].cum_sum() // _GROUP_CHARACTERS)
    return (list(group) for _, group in groupby(entries.iter_rows(), lambda _: next(numbers)))


def _rows(
    store: OrganizationStore, draft: Draft, counted: Manifest | None, bucket: int, ids: pl.Series
) -> pl.DataFrame:
    """The chunks and rejected chunks of these documents, with the fields of `Row`."""
    count = len(draft.manifest.parts["chunks"])
    earlier, chunks, rejections = (
        scan_bucket(store, manifest, table, bucket, count).filter(
            pl.col("document_id").is_in(ids.implode())
        )
        for manifest, table in (
            (counted, "chunks"),
            (draft.manifest, "chunks"),
            (draft.manifest, "rejections"),
        )
    )
    known = earlier.select("content_hash").collect().to_series()
    parts = [
        chunks.with_columns(is_new=~pl.col("content_hash").is_in(known.implode())),
        rejections.drop_nulls("chunk_number").with_columns(is_new=pl.lit(False)),
    ]
    return pl.concat(part.select(Row.__struct_fields__) for part in parts).collect()
