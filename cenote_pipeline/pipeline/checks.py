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
from cenote_pipeline.lake.duplicates import repeated, twin_columns
from cenote_pipeline.pipeline.run import Run
from cenote_pipeline.pipeline.stages.typed_documents import HAS_TEXT
from cenote_pipeline.workers.audit import Row, audit_documents
from cenote_pipeline.workers.pool import work_through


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
_OF_CHUNKS = ("token_bounds", "no_duplicates", "hashes_and_ids", "no_text_lost")
_GROUP_CHARACTERS = 200_000
"""Documents are audited some at a time, since the recount is quick only for many texts."""

Faults = dict[str, list[str]]
"""What each check found. A check that found nothing has passed."""


def check_chunks(run: Run, draft: Draft) -> Faults:
    """The four checks of the chunks. Rows that the live version has were checked in their day."""
    faults: Faults = {name: [] for name in _OF_CHUNKS}
    if draft.manifest is run.base:
        return faults
    with ThreadPoolExecutor(1) as thread:  # The scans fill the time that the workers take to start.
        scanned = thread.submit(_scan, run, draft)
        for check, fault in _audit(run, draft):
            faults[check].append(fault)
    return {name: sorted(faults[name] + scanned.result().get(name, [])) for name in faults}


def _scan(run: Run, draft: Draft) -> Faults:
    """What the columns of the whole table show."""
    chunks = run.store.scan(draft.manifest, "chunks")
    twins = ["content_hash", *twin_columns(run.settings.dedup_scope)]
    too_large = chunks.filter(pl.col("token_count") > run.settings.chunk_size)
    return {
        "no_duplicates": _repeats(chunks, twins, "repeats another"),
        "hashes_and_ids": _repeats(chunks, ["id"], "has the id of another"),
        "token_bounds": _name(too_large, "is over the size"),
    }


def _audit(run: Run, draft: Draft) -> Iterator[tuple[str, str]]:
    """What the workers find in the texts of the touched documents: each check and its fault."""
    task, done = partial(audit_documents, run.settings), 0
    for results in work_through(run.pool, task, _groups(run, draft)):
        for paths, result in results:
            if isinstance(result, ReadError):
                fault = f"it could not be checked. {result.cause}"
                result = [(document_id, "no_text_lost", fault) for document_id in paths]
            yield from ((check, f"{paths[owner]}: {fault}") for owner, check, fault in result)
            done += len(paths)
        run.observer.progress("Checking", done, draft.touched.len())


def _repeats(chunks: pl.LazyFrame, key: list[str], fault: str) -> list[str]:
    suspects = chunks.filter(repeated(chunks, key[0]))
    return _name(suspects.filter(~pl.struct(key).is_first_distinct()), fault)


def _name(chunks: pl.LazyFrame, fault: str) -> list[str]:
    rows = chunks.select("source_path", "chunk_number").collect(engine="streaming")
    return [f"{path}: chunk {number} {fault}" for path, number in rows.iter_rows()]


def _groups(run: Run, draft: Draft) -> Iterator[tuple[dict[str, str], Any, int]]:
    """Some touched documents' paths, and their texts and rows, bucket by bucket."""
    count = len(draft.manifest.parts["chunks"])
    catalogue = run.store.scan(draft.manifest, "catalogue").filter(HAS_TEXT)
    listed = catalogue.select("document_id", "source_path", "text_key", "characters").collect()
    # Inside the scan, this filter would build its set anew for each part.
    touched = listed.join(draft.touched.to_frame("document_id"), on="document_id", how="semi")
    buckets = {n: own for n, own in enumerate(split_buckets(touched, count)) if own.height}
    for (bucket, entries), packed in zip(
        buckets.items(), run.texts.get_each([*buckets.values()]), strict=True
    ):
        texts = dict(zip(packed["text_key"].to_list(), packed["document"].to_list(), strict=True))
        rows = _rows(run, draft, bucket, entries["document_id"]).sort("document_id")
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


def _rows(run: Run, draft: Draft, bucket: int, ids: pl.Series) -> pl.DataFrame:
    """The chunks and rejected chunks of these documents, with the fields of `Row`."""
    count, base = len(draft.manifest.parts["chunks"]), run.base
    is_counted = base and base.recipe == draft.manifest.recipe and not run.request.rebuild
    counted, chunks, rejections = (
        scan_bucket(run.store, manifest, table, bucket, count).filter(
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
    return pl.concat(part.select(Row.__struct_fields__) for part in parts).collect()
