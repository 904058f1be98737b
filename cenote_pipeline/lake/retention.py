"""Forgetting: old versions, purged documents, and whatever no kept version needs."""

import shutil

import polars as pl
from msgspec.structs import replace

from cenote_pipeline.lake.files import scan
from cenote_pipeline.lake.manifest import BUCKETED, Manifest
from cenote_pipeline.lake.rows_by_text import RowsByText
from cenote_pipeline.lake.store import OrganizationStore

LOGS_KEPT = 60


def drop_versions(store: OrganizationStore, keep: int) -> list[int]:
    """Keep the newest versions and what they need; give the numbers of those dropped."""
    dropped = store.versions()[:-keep]
    for version in dropped:
        store.manifest_path(version).unlink()
    _drop_unneeded(store)
    for log in sorted((store.state / "logs").glob("*.jsonl"))[:-LOGS_KEPT]:
        log.unlink()
    return dropped


def drop_drafts(store: OrganizationStore) -> None:
    """Remove the parts that no version has."""
    needed = {
        name
        for manifest in map(store.manifest, store.versions())
        for names in manifest.parts.values()
        for name in names
    }
    for path in (store.state / "parts").glob("*"):
        if path.name not in needed:
            path.unlink()


def finish_erasing(store: OrganizationStore, live: Manifest) -> Manifest:
    """Do what `live.erasing` asks. It is committed first, so a crash only postpones it."""
    if live.erasing is None:
        return live
    rewritten: dict[str, str] = {}
    for old in map(store.manifest, store.versions()[:-1]):
        if live.purged or not set(live.steps) <= set(old.steps):
            store.manifest_path(old.version).unlink()
        elif live.erasing:
            store.commit(_without(store, old, live.erasing, rewritten))
    _drop_unneeded(store)
    if live.purged:
        (store.state / "hashes.parquet").unlink(missing_ok=True)
        shutil.rmtree(store.state / "logs", ignore_errors=True)
    store.commit(live := replace(live, erasing=None))
    return live


def scan_history(store: OrganizationStore) -> pl.LazyFrame:
    """Every catalogue entry of every version that is kept."""
    manifests = map(store.manifest, store.versions())
    paths = {path for manifest in manifests for path in store.part_paths(manifest, "catalogue")}
    return scan(sorted(paths), "catalogue")


def _without(
    store: OrganizationStore, manifest: Manifest, documents: list[str], rewritten: dict[str, str]
) -> Manifest:
    is_erased = pl.col("document_version_id").is_in(documents).fill_null(False)
    for table in BUCKETED:
        for name in set(manifest.parts[table]) - set(rewritten):
            rows = scan([store.part_path(name)], table)
            has_any = rows.select(is_erased.any()).collect().item()
            rewritten[name] = (
                store.write_part(table, rows.filter(~is_erased).collect()) if has_any else name
            )
    parts = {t: [rewritten.get(n, n) for n in names] for t, names in manifest.parts.items()}
    manifest = replace(manifest, parts=parts)
    chunks, entries = (
        store.scan(manifest, table).select(pl.len()).collect().item()
        for table in ("chunks", "catalogue")
    )
    return replace(manifest, chunks=chunks, documents=entries)


def _drop_unneeded(store: OrganizationStore) -> None:
    drop_drafts(store)
    live = store.live()
    if live is None:
        return  # All that is here belongs to a first run, which may yet be resumed.

    def among(rows: pl.LazyFrame, column: str) -> pl.Expr:
        values = rows.select(column).unique().collect(engine="streaming").to_series()
        return pl.col(column).is_in(values.implode())

    today = store.scan(live, "catalogue")
    is_known_failure = pl.col("text_key").is_null() & among(
        today.drop_nulls("error_code"), "file_hash"
    )
    RowsByText(store, "texts").keep_only(among(scan_history(store), "text_key") | is_known_failure)
    for folder in (store.state / "candidates").glob("*"):
        if folder.name != live.recipe:
            shutil.rmtree(folder)
    RowsByText(store, "candidates", live.recipe).keep_only(among(today, "text_key"))
