"""The checks of a draft. They read the parts that would be published, not what made them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from cenote_pipeline.errors import ReadError
from cenote_pipeline.lake.buckets import scan_bucket, split_buckets
from cenote_pipeline.lake.draft import Draft
from cenote_pipeline.lake.duplicates import repeated, twin_columns
from cenote_pipeline.pipeline.catalogue import HAS_TEXT, documents_by_key
from cenote_pipeline.pipeline.run import Run
from cenote_pipeline.pipeline.workers.audit import Row, audit_document
from cenote_pipeline.pipeline.workers.pool import work_through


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
    "access_not_widened": Check("No document has more readers than before.", blocking=False),
    "no_sharp_change": Check("The version is much like the one before.", blocking=False),
}

Faults = dict[str, list[str]]
"""What each check found. A check that found nothing has passed."""


def check_chunks(run: Run, draft: Draft) -> Faults:
    """The four checks of the chunks. Rows that the live version has were checked in their day."""
    faults: Faults = {name: [] for name in list(CHECKS)[:4]}
    if draft.manifest is run.base:
        return faults
    found: Faults = defaultdict(list)
    task, done = partial(audit_document, run.settings), 0
    for results in work_through(run.pool, task, _documents(run, draft, found)):
        for path, result in results:
            if isinstance(result, ReadError):
                result = [("no_text_lost", f"it could not be checked. {result.cause}")]
            for check, fault in result:
                found[check].append(f"{path}: {fault}")
        run.observer.progress("Checking", done := done + len(results), draft.touched.len())
    chunks = run.partition.scan(draft.manifest, "chunks")
    twins = ["content_hash", *twin_columns(run.settings.dedup_scope)]
    found["no_duplicates"] += _repeats(chunks, twins, "repeats another")
    found["hashes_and_ids"] += _repeats(chunks, ["id"], "has the id of another")
    found["token_bounds"] += _name(
        chunks.filter(pl.col("token_count") > run.settings.chunk_size), "is over the size"
    )
    return {name: sorted(found[name]) for name in faults}


def _repeats(chunks: pl.LazyFrame, key: list[str], fault: str) -> list[str]:
    suspects = chunks.filter(repeated(chunks, key[0]))
    return _name(suspects.filter(~pl.struct(key).is_first_distinct()), fault)


def _name(chunks: pl.LazyFrame, fault: str) -> list[str]:
    rows = chunks.select("source_path", "chunk_number").collect(engine="streaming")
    return [f"{path}: chunk {number} {fault}" for path, number in rows.iter_rows()]


def _documents(run: Run, draft: Draft, found: Faults) -> Iterator[tuple[str, Any, int]]:
    """Each touched document's text with its rows, bucket by bucket."""
    count = len(draft.manifest.parts["chunks"])
    touched = run.partition.scan(draft.manifest, "catalogue").filter(
        HAS_TEXT, pl.col("document_id").is_in(draft.touched.implode())
    )
    touched = touched.select("document_id", "source_path", "text_key", "characters")
    buckets = {
        n: own for n, own in enumerate(split_buckets(touched.collect(), count)) if own.height
    }
    for (bucket, entries), packed in zip(
        buckets.items(), run.texts.get_each([*buckets.values()]), strict=True
    ):
        rows, texts = _rows(run, draft, bucket, entries["document_id"]), documents_by_key(packed)
        for document_id, path, key, _ in entries.iter_rows():
            if key in texts:
                yield path, (texts[key], rows[document_id]), len(texts[key])
            else:
                found["no_text_lost"].append(f"{path}: its text is missing from the lake's _state")


def _rows(run: Run, draft: Draft, bucket: int, ids: pl.Series) -> dict[str, list[tuple[Any, ...]]]:
    """The chunks and rejected chunks of these documents, each with the fields of `Row`."""
    count, base = len(draft.manifest.parts["chunks"]), run.base
    is_counted = base and base.recipe == draft.manifest.recipe and not run.request.rebuild
    counted, chunks, rejections = (
        scan_bucket(run.partition, manifest, table, bucket, count).filter(
            pl.col("document_id").is_in(ids.implode())
        )
        for manifest, table in (
            (base if is_counted else None, "chunks"),
            (draft.manifest, "chunks"),
            (draft.manifest, "rejections"),
        )
    )
    known = counted.select("content_hash").collect().to_series()
    parts = [
        chunks.with_columns(is_new=~pl.col("content_hash").is_in(known.implode())),
        rejections.drop_nulls("chunk_number").with_columns(is_new=pl.lit(False)),
    ]
    frame = pl.concat(part.select("document_id", *Row._fields) for part in parts).collect()
    owners, *columns = (column.to_list() for column in frame.sort("chunk_number"))
    rows = defaultdict(list)
    for owner, row in zip(owners, zip(*columns, strict=True), strict=True):
        rows[owner].append(row)
    return rows
