"""Stand-ins for damaged parts, from what the other tables say of the same rows."""

import polars as pl
from msgspec.structs import replace

from cenote_pipeline.lake.buckets import bucket_of
from cenote_pipeline.lake.changes import operations_between
from cenote_pipeline.lake.manifest import BUCKETED, Manifest
from cenote_pipeline.lake.rows import padded
from cenote_pipeline.lake.schemas import frame_of
from cenote_pipeline.lake.store import OrganizationStore

_KEY = ["id", "document_id", "content_hash"]
_UNKNOWN_TEXT = "unknown"


def remade_changes(
    store: OrganizationStore, manifests: list[Manifest], damaged: set[str]
) -> dict[str, str]:
    """A new part for each damaged one of `changes`, from the chunks before and after its version.

    Which chunks it updated cannot be known, so all that it kept count as updated.
    """
    live, remade = manifests[-1], dict[str, str]()
    if damaged.isdisjoint(parts := live.parts["changes"]):
        return remade
    known = store.scan_parts([part for part in parts if part not in damaged], "changes").collect()
    for version, part in enumerate(parts, 1):
        if part not in damaged:
            continue
        later = [manifest for manifest in manifests if manifest.version >= version]
        nearest = next((m for m in later if damaged.isdisjoint(m.parts["chunks"])), live)
        before = _live_after(known.filter(pl.col("version") < version))
        since = known.filter(pl.col("version").is_between(version + 1, nearest.version))
        after = _undone(_chunks_of(store, nearest, damaged, before), since)
        has_updates = later[0].version > version or later[0].changes.updated > 0
        rows = operations_between(before, after, has_updates).with_columns(
            organization_id=pl.lit(store.organization),
            version=pl.lit(version),
            needs_embedding=~pl.col("content_hash").is_in(before["content_hash"].implode()),
        )
        known = pl.concat([known, rows := padded(rows, "changes")])
        remade[part] = store.write_part("changes", rows)
    return remade


def with_stand_ins(store: OrganizationStore, live: Manifest, damaged: set[str]) -> Manifest:
    """A version that a rebuild can be compared with, and that must never be published itself."""
    parts = {table: list(names) for table, names in live.parts.items()}
    if damaged.intersection(parts.get("memory", ())):
        del parts["memory"]  # The kept versions tell most of it.
    for table in BUCKETED:
        for bucket in (n for n, part in enumerate(parts[table]) if part in damaged):
            rows = frame_of([], table)
            if table == "chunks":
                chunks = _live_after(store.scan(live, "changes").collect())
                rows = chunks.filter(bucket_of(len(parts[table])) == bucket)
            elif table == "catalogue":
                rows = _entries(store, *(parts[t][bucket] for t in ("chunks", "documents")))
            parts[table][bucket] = store.write_part(table, padded(rows, table))
    return replace(live, parts=parts, recipe="")


def _entries(store: OrganizationStore, chunks: str, documents: str) -> pl.DataFrame:
    """Each is taken for a stored document whose text is lost, until a file gives it one again."""
    with_text = pl.concat(
        [
            store.scan_parts([documents], "documents").drop_nulls("characters"),
            store.scan_parts([chunks], "chunks"),
        ],
        how="diagonal",
    )
    return (
        with_text.unique("document_id", keep="first")
        .with_columns(
            source_path=pl.coalesce("source_path", "document_id"),
            text_key=pl.lit(_UNKNOWN_TEXT),
            characters=pl.col("characters").fill_null(1),
        )
        .collect()
    )


def _chunks_of(
    store: OrganizationStore, version: Manifest, damaged: set[str], earlier: pl.DataFrame
) -> pl.DataFrame:
    """The `earlier` chunks stand in for those of a damaged part."""
    parts = version.parts["chunks"]
    is_unknown = bucket_of(len(parts)).is_in([n for n, part in enumerate(parts) if part in damaged])
    rows = store.scan_parts([part for part in parts if part not in damaged], "chunks")
    return pl.concat([rows.select(_KEY).collect(), earlier.filter(is_unknown)])


def _undone(chunks: pl.DataFrame, changes: pl.DataFrame) -> pl.DataFrame:
    first = changes.sort("version").unique("id", keep="first")
    untouched = chunks.join(first, on="id", how="anti")
    return pl.concat([first.remove(operation="add").select(_KEY), untouched])


def _live_after(changes: pl.DataFrame) -> pl.DataFrame:
    last = changes.sort("version").unique("id", keep="last")
    return last.remove(operation="delete").select(_KEY)
