"""The checks of a draft. They read the parts that would be published, not what made them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from cenote_pipeline.errors import ReadError
from cenote_pipeline.lake.buckets import bucket_of, scan_bucket
from cenote_pipeline.lake.draft import Draft
from cenote_pipeline.lake.duplicates import repeated, twin_columns
from cenote_pipeline.pipeline.catalogue import HAS_TEXT, encoded_texts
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
    touched = draft.touched.to_frame("document_id").with_columns(bucket=bucket_of(count))
    for (bucket,), ids in sorted(touched.partition_by("bucket", as_dict=True).items()):
        own = pl.col("document_id").is_in(ids["document_id"].implode())
        entries, chunks, rejections = (
            scan_bucket(run.partition, draft.manifest, table, bucket, count).filter(own)
            for table in ("catalogue", "chunks", "rejections")
        )
        is_counted = (
            run.base and run.base.recipe == draft.manifest.recipe and not run.request.rebuild
        )
        counted = scan_bucket(
            run.partition, run.base if is_counted else None, "chunks", bucket, count
        )
        known = counted.select("content_hash").collect().to_series()
        parts = [
            chunks.with_columns(is_new=~pl.col("content_hash").is_in(known.implode())),
            rejections.drop_nulls("chunk_number").with_columns(is_new=pl.lit(False)),
        ]
        frame = pl.concat(part.select("document_id", *Row._fields) for part in parts).collect()
        rows = frame.sort("chunk_number").rows_by_key("document_id")
        wanted = entries.filter(HAS_TEXT).collect()
        texts = dict(encoded_texts(run.texts, wanted))
        for document_id, path, key in wanted.select(
            "document_id", "source_path", "text_key"
        ).rows():
            if key in texts:
                yield path, (texts[key], rows[document_id]), len(texts[key])
            else:
                found["no_text_lost"].append(f"{path}: its text is missing from the lake's _state")
