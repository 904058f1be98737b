"""Which part holds a document: each part has one range of the ids."""

import polars as pl

from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.store import OrganizationStore

PART_CHARACTERS = 16_000_000
"""An edit rewrites the part that holds the document, so this bounds its cost."""


def bucket_count(catalogue: pl.DataFrame, base: Manifest | None) -> int:
    """A power of two. It shrinks late, since a new count rewrites every part."""
    size, count = int(catalogue["characters"].sum()), 1
    while size > count * PART_CHARACTERS and count < 2**16:
        count *= 2
    before = len(base.parts["chunks"]) if base else 0
    return before if count < before <= 4 * count else count


def bucket_of(count: int) -> pl.Expr:
    return pl.col("document_id").str.head(4).str.to_integer(base=16) * count // 2**16


def split_buckets(frame: pl.DataFrame, count: int) -> list[pl.DataFrame]:
    """The rows of each bucket, from the first to the last."""
    rows = frame.with_columns(bucket=bucket_of(count))
    found = rows.partition_by("bucket", as_dict=True, include_key=False)
    return [found.get((bucket,), frame.clear()) for bucket in range(count)]


def scan_bucket(
    store: OrganizationStore, manifest: Manifest | None, table: str, bucket: int, count: int
) -> pl.LazyFrame:
    """One of `count` buckets of a version, whatever that version's own count."""
    names = manifest.parts[table] if manifest else []
    first = bucket * len(names) // count
    last = max(first + 1, (bucket + 1) * len(names) // count)
    rows = store.scan_parts(names[first:last], table)
    return rows.filter(bucket_of(count) == bucket) if len(names) < count else rows
