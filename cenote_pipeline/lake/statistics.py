"""The `statistics` table: one row for each run, whether or not it published."""

from typing import Any

import polars as pl

from cenote_pipeline.lake.checksums import seal_holds, sealed_parquet
from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.rows import padded
from cenote_pipeline.lake.schemas import QUALITY, frame_of
from cenote_pipeline.lake.storage.interface import RUNS
from cenote_pipeline.lake.store import OrganizationStore


def read_runs(store: OrganizationStore) -> pl.DataFrame:
    """The organization's runs, oldest first."""
    try:
        data = store.storage.read(RUNS)
    except FileNotFoundError:
        return frame_of([], "statistics")
    if not seal_holds(data):
        raise store.storage.damage(RUNS)
    return padded(pl.read_parquet(data), "statistics")


def record_run(store: OrganizationStore, row: dict[str, Any]) -> None:
    write_runs(store, pl.concat([read_runs(store), frame_of([row], "statistics")]))


def write_runs(store: OrganizationStore, rows: pl.DataFrame) -> None:
    store.storage.write(RUNS, sealed_parquet(rows))
    store.storage.publish({"statistics": [RUNS]})


def describe_version(store: OrganizationStore, manifest: Manifest | None) -> dict[str, Any]:
    """The columns of a run's row that follow from a version's tables."""
    documents = store.scan(manifest, "documents")
    totals = documents.select(
        *(
            (pl.col("status") == status).sum().alias(f"documents_{status}")
            for status in ("ready", "failed", "skipped")
        ),
        pl.col("pages", "chunks", "tokens", "duplicates", "rejected", *QUALITY).sum(),
        pl.col("tables_in_doubt").sum(),
    )
    sizes = store.scan(manifest, "chunks").select(
        figure.alias(f"{name}_{unit}")
        for unit, size in (
            ("tokens", pl.col("token_count")),
            ("characters", pl.col("character_count")),
        )
        for name, figure in (
            ("average", size.mean()),
            ("median", size.median()),
            ("largest", size.max()),
        )
    )
    failures = _count(documents.filter(status="failed"), "error_code")
    rejections = _count(store.scan(manifest, "rejections"), "reason")
    frames = pl.collect_all([totals, sizes, failures, rejections])
    return {
        "organization_id": store.organization,
        "version": manifest.version if manifest else None,
        **frames[0].row(0, named=True),
        **frames[1].row(0, named=True),
        "failures_by_code": frames[2].to_dicts(),
        "rejections_by_reason": frames[3].to_dicts(),
    }


def _count(rows: pl.LazyFrame, column: str) -> pl.LazyFrame:
    return rows.group_by(column).len("count").sort(column)
