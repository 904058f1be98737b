"""Following an old version's documents through the later ones, also where they were moved."""

import polars as pl

from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.store import OrganizationStore


def last_labels(
    store: OrganizationStore, manifest: Manifest, entries: pl.DataFrame, columns: list[str]
) -> pl.DataFrame:
    """For these entries of that version: `document_id`, `last_id` and its last `columns`.

    Where an id is gone, the document goes on as the entry that has its bytes. `columns` must
    include `acl`.
    """
    last = pl.col("document_id").alias("last_id"), pl.col("text_file_hash").alias("last_hash")
    found = entries.select("document_id", "text_file_hash", *last, *columns)
    before = store.scan(manifest, "catalogue").select(*last).collect()
    for version in (v for v in store.versions() if v > manifest.version):
        later = store.scan(store.manifest(version), "catalogue")
        rows = later.select(*last, *columns).collect()
        gone = found.join(rows, on="last_id", how="anti")
        arrived = rows.join(before, on="last_id", how="anti")
        # Each beats the one before. An old copy of a later edition says nothing of this one.
        for heirs in (
            _with_bytes(gone, "text_file_hash", rows),
            _with_bytes(gone, "last_hash", arrived),
            rows.select("last_id", document_id="last_id"),
        ):
            found = found.update(heirs, on="document_id")
        found, before = found.update(rows, on="last_id", include_nulls=True), rows
    return found.select("document_id", "last_id", *columns)


def _with_bytes(gone: pl.DataFrame, column: str, rows: pl.DataFrame) -> pl.DataFrame:
    """Of several copies, the one with the fewest groups; one that is open to all comes last."""
    pairs = gone.select("document_id", last_hash=column).join(rows, on="last_hash")
    groups = pl.col("acl").list.len()
    best = pairs.sort(groups == 0, groups, "last_id").unique("document_id", keep="first")
    return best.select("document_id", "last_id")
