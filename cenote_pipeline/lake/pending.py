"""The net change up to a version. It follows from `changes`, so it needs no older version."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress

import polars as pl

from cenote_pipeline.errors import ConfigurationError, RefusedError
from cenote_pipeline.lake.buckets import bucket_of, scan_bucket
from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.schemas import SCHEMAS
from cenote_pipeline.lake.store import OrganizationStore

SLICE_ROWS = 250_000
"""About the most changes that are netted at once, which bounds the memory."""
DELETES_PER_BATCH = 10_000

_COLUMNS = pl.Schema(
    {name: SCHEMAS["changes"][name] for name in ("version", "operation", "needs_embedding")}
    | dict(SCHEMAS["chunks"])
)
_STEP = (pl.col("operation") == "add").cast(pl.Int32) - (pl.col("operation") == "delete")


class PendingChanges:
    """The rows that bring a consumer to `version`. Iterate for them, a few thousand to a frame.

    Each frame has `version`, `operation`, `needs_embedding` and the columns of `chunks`. All adds
    and updates come before the first delete. A delete has only the ids and `content_hash`.
    """

    def __init__(
        self, store: OrganizationStore, live: Manifest | None, held: Iterable[int]
    ) -> None:
        """The consumer has each row as it was in one of the versions `held`, 0 being none."""
        self.version = live.version if live else 0
        self._store, self._live = store, live
        self._buckets = len(store.part_names(live, "chunks"))
        self._held = sorted(version for version in held if version < self.version)

    def __iter__(self) -> Iterator[pl.DataFrame]:
        if not self._held:
            return
        recent = self._history().filter(pl.col("version") > self._held[0])
        count = recent.select(pl.len()).collect().item() // SLICE_ROWS + 1
        with_deletes = []
        for changes in (recent.filter(bucket_of(count) == number) for number in range(count)):
            net = _net(changes)
            yield from self._whole_rows(net.remove(operation="delete"))
            if "delete" in net["operation"]:
                with_deletes.append(changes)
        for changes in with_deletes:
            deletes = _net(changes).filter(operation="delete").sort("document_id", "id")
            yield from map(self._conform, deletes.iter_slices(DELETES_PER_BATCH))

    def _history(self) -> pl.LazyFrame:
        """The changes, each with its `span`: how many of the held versions lie before it."""
        spans = {v: bisect_left(self._held, v) for v in range(1, self.version + 1)}
        span = pl.col("version").replace_strict(spans, return_dtype=pl.Int32)
        return self._store.scan(self._live, "changes").with_columns(span=span)

    def _whole_rows(self, net: pl.DataFrame) -> Iterator[pl.DataFrame]:
        known = self._always_held(net.filter(operation="add")["content_hash"])
        is_new = (pl.col("operation") == "add") & ~pl.col("content_hash").is_in(known.implode())
        net = net.select("id", "operation", needs_embedding=is_new, bucket=bucket_of(self._buckets))
        for (bucket,), own in sorted(net.partition_by("bucket", as_dict=True).items()):
            self._store.versions()  # On S3 this drops the local copies of what has been purged.
            try:
                rows = self._read(self._live, bucket, own)
            except FileNotFoundError:
                raise RefusedError(
                    f"gc or purge took version {self.version} of {self._store.organization} "
                    "away while it was being read. Read the changes again: nothing is lost."
                ) from None
            if (rows := self._without_undone(rows, bucket, own)).height:
                yield self._conform(rows.join(own, on="id", maintain_order="left"))

    def _always_held(self, hashes: pl.Series) -> pl.Series:
        """Those texts that every held version had. Any other's vector may have been dropped."""
        if self._held[0] == 0 or hashes.is_empty():
            return hashes.clear()
        # A join, since `is_in` would build its set anew for each row group.
        spans = (
            self._history()
            .filter(pl.col("version") <= self._held[-1])
            .join(hashes.to_frame().lazy(), on="content_hash", how="semi")
            .group_by("content_hash", "span")
            .agg(step=_STEP.sum())
            .collect(engine="streaming")
            .sort("span")
        )
        texts = spans.group_by("content_hash").agg(
            pl.min("span"), fewest=pl.col("step").cum_sum().min()
        )
        return texts.filter(pl.col("span") == 0, pl.col("fewest") > 0)["content_hash"]

    def _without_undone(self, rows: pl.DataFrame, bucket: int, net: pl.DataFrame) -> pl.DataFrame:
        """Drop the updates that a later version took back, if the held one is still kept."""
        updates = net.filter(operation="update")
        if updates.height and len(self._held) == 1 and self._held[0] < self.version - 1:
            with suppress(ConfigurationError, FileNotFoundError):
                before = self._read(self._store.manifest(self._held[0]), bucket, updates)
                return rows.filter(pl.concat([rows, before]).is_unique().head(rows.height))
        return rows

    def _read(self, manifest: Manifest | None, bucket: int, net: pl.DataFrame) -> pl.DataFrame:
        rows = scan_bucket(self._store, manifest, "chunks", bucket, self._buckets)
        return rows.filter(pl.col("id").is_in(net["id"].implode())).collect()

    def _conform(self, rows: pl.DataFrame) -> pl.DataFrame:
        given = {
            "version": self.version,
            "organization_id": self._store.organization,
            "needs_embedding": False,
        }
        return rows.select(
            (pl.col(name) if name in rows else pl.lit(given.get(name), dtype)).alias(name)
            for name, dtype in _COLUMNS.items()
        )


def _net(changes: pl.LazyFrame) -> pl.DataFrame:
    """One operation for each id. One that came and went inside a span was never seen."""
    key = ["id", "document_id", "content_hash"]
    rows = changes.select(*key, "span", "version", "operation").collect(engine="streaming")
    spans = rows.lazy().sort("version").group_by(*key, "span", maintain_order=True)
    ids = (
        spans.agg(step=_STEP.sum(), last=pl.col("operation").last())
        .group_by(key)
        .agg(pl.last("last"), came=pl.max("step") > 0, went=pl.min("step") < 0)
    )
    operation = (
        pl.when(pl.col("last") == "delete")
        .then(pl.when("went").then(pl.lit("delete")))
        .when("came")
        .then(pl.lit("add"))
        .otherwise(pl.lit("update"))
    )
    return ids.select(*key, operation=operation).drop_nulls().collect()
