"""The next version, written beside the live one. Only what differs is built and written."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from msgspec.structs import replace

from cenote_pipeline.lake.buckets import bucket_count, scan_bucket, split_buckets
from cenote_pipeline.lake.changes import compare, differing, write_changes
from cenote_pipeline.lake.duplicates import find_duplicates
from cenote_pipeline.lake.manifest import BUCKETED, Manifest
from cenote_pipeline.lake.rows import build_rows
from cenote_pipeline.lake.rows_by_text import RowsByText
from cenote_pipeline.lake.schemas import CUT_KEY
from cenote_pipeline.lake.store import OrganizationStore

_THREADS = 3
_PLACE = ["document_id", "chunk_number"]
_TIMINGS = pl.exclude("read_ms", "duration_ms")


@dataclass(frozen=True)
class Draft:
    """A version that is not live yet. If nothing changed, it is the live one."""

    manifest: Manifest
    touched: pl.Series
    """The ids of the documents whose rows were built anew."""


def write_draft(
    store: OrganizationStore,
    base: Manifest | None,
    header: Manifest,
    previous: pl.DataFrame,
    catalogue: pl.DataFrame,
    candidates: RowsByText,
    rebuild: bool,
    progress: Callable[[int, int], object],
) -> Draft:
    """Write the parts of the version that `header` describes and `catalogue` makes up.

    `previous` is the catalogue of `base`.
    """
    scope = header.settings["dedup_scope"]
    same_rules = base is not None and (
        (base.recipe, base.steps, base.settings["dedup_scope"], base.purged)
        == (header.recipe, header.steps, scope, header.purged)
    )
    if same_rules and not rebuild:
        touched = differing(previous.select(_TIMINGS), catalogue.select(_TIMINGS), "document_id")
    else:
        touched = pl.concat([previous["document_id"], catalogue["document_id"]]).unique()
    if base and same_rules and touched.is_empty():
        return Draft(base, touched)

    duplicates = find_duplicates(catalogue, candidates, scope)
    rejected = store.scan(base, "rejections").filter(reason="duplicate")
    earlier = rejected.select(duplicates.columns).collect()
    moved = differing(earlier.select(_PLACE), duplicates.select(_PLACE), "document_id")
    touched = pl.concat([touched, moved]).unique()

    writer = _Writer(store, base, header, candidates, bucket_count(catalogue, base))
    parts = writer.write(catalogue, duplicates, touched, progress)
    # An edit to a text that has many copies changes nothing of theirs but `duplicate_of`.
    repointed = duplicates.join(earlier, on=duplicates.columns, how="anti")
    repointed = repointed.filter(~pl.col("document_id").is_in(touched.implode()))
    parts["rejections"] = _repoint(store, parts["rejections"], repointed)
    if base and same_rules and all(parts[table] == base.parts[table] for table in BUCKETED):
        return Draft(base, touched)
    part, changes = write_changes(store, base, header.version, sorted(writer.compared))
    parts["changes"] = [*(base.parts["changes"] if base else []), part]
    manifest = replace(header, parts=parts, changes=changes, documents=catalogue.height)
    chunks = store.scan(manifest, "chunks").select(pl.len()).collect().item()
    return Draft(replace(manifest, chunks=chunks), touched)


def _repoint(store: OrganizationStore, names: list[str], duplicates: pl.DataFrame) -> list[str]:
    """These parts of `rejections`, written anew where they have one of the duplicates."""

    def rewrite(name: str, own: pl.DataFrame) -> str:
        if own.is_empty():
            return name
        rows = store.scan_parts([name], "rejections").collect()
        return store.write_part("rejections", rows.update(own, on=_PLACE))

    with ThreadPoolExecutor(2 * _THREADS) as threads:
        return list(threads.map(rewrite, names, split_buckets(duplicates, len(names))))


class _Writer:
    """Goes through the buckets a few at a time, so that memory does not grow with the corpus."""

    def __init__(
        self,
        store: OrganizationStore,
        base: Manifest | None,
        header: Manifest,
        candidates: RowsByText,
        count: int,
    ) -> None:
        self.store, self.base, self.header = store, base, header
        self.candidates, self.count = candidates, count
        self.reusable = base.parts if base and len(base.parts["chunks"]) == count else None
        self.compared: list[Path] = []

    def write(
        self,
        catalogue: pl.DataFrame,
        duplicates: pl.DataFrame,
        touched: pl.Series,
        progress: Callable[[int, int], object],
    ) -> dict[str, list[str]]:
        is_touched = pl.col("document_id").is_in(touched.implode())
        ids, entries, twins = (
            split_buckets(frame.filter(is_touched), self.count)
            for frame in (touched.to_frame("document_id"), catalogue, duplicates)
        )
        parts = {
            t: list(self.reusable[t]) if self.reusable else [""] * self.count for t in BUCKETED
        }
        # Even with no document to build, one bucket has to give the empty list of changes.
        dirty = [n for n in range(self.count) if ids[n].height or not self.reusable] or [0]
        candidates = self.candidates.get_each([entries[n].with_columns(CUT_KEY) for n in dirty])
        # Polars keeps little more than one core busy with a frame of this size.
        with ThreadPoolExecutor(_THREADS) as threads:
            written: list[Future[dict[str, str]]] = []
            for n in dirty:
                own = ids[n], entries[n], twins[n], next(candidates)
                written.append(threads.submit(self._write_bucket, n, *own))
                if len(written) > _THREADS:
                    written[-1 - _THREADS].result()
                    progress(len(written) - _THREADS, len(dirty))
        for bucket, names in zip(dirty, written, strict=True):
            for table, name in names.result().items():
                parts[table][bucket] = name
        return parts

    def _write_bucket(
        self,
        bucket: int,
        ids: pl.DataFrame,
        entries: pl.DataFrame,
        twins: pl.DataFrame,
        candidates: pl.DataFrame,
    ) -> dict[str, str]:
        size, now = self.header.settings["chunk_size"], self.header.created_at
        is_touched = pl.col("document_id").is_in(ids["document_id"].implode())
        names = {}
        for table, new in build_rows(entries, candidates, twins, size, now).items():
            old = scan_bucket(self.store, self.base, table, bucket, self.count).collect()
            if table == "chunks":
                new = new.update(old.select("id", "created_at"), on="id")
                self.compared.append(path := self.store.storage.scratch / f"{bucket:05}.parquet")
                compare(old.filter(is_touched), new).write_parquet(path, compression="lz4")
            rows = pl.concat([old.filter(~is_touched), new])
            rows = rows.sort("document_id", maintain_order=True)
            if self.reusable and rows.select(_TIMINGS).equals(old.select(_TIMINGS)):
                names[table] = self.reusable[table][bucket]
            else:
                names[table] = self.store.write_part(table, rows)
        return names
