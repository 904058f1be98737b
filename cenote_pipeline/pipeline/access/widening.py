"""Finding the documents that would have more readers than before, wherever they have moved."""

import polars as pl

from cenote_pipeline.lake.access_lists import is_wider, narrowest_first

BYTES = pl.when(pl.col("status") != "skipped").then(pl.coalesce("text_file_hash", "file_hash"))
"""What a document is known by when it moves. Blank files would all be one."""
_TODAY = ("document_id", "source", "source_path", "acl", "acl_origin")


def earlier(previous: pl.DataFrame) -> pl.DataFrame:
    """What is remembered of entries. One that is held still counts as being at its old place."""
    return previous.select(
        "document_id",
        bytes=BYTES,
        before="acl",
        was_held=pl.col("held_from").is_not_null(),
        old_path=pl.coalesce("held_from", "source_path"),
        old_sidecar_acl="sidecar_acl",
        old_origin="acl_origin",
    )


def widenings(entries: pl.DataFrame, previous: pl.DataFrame) -> pl.DataFrame:
    """Each entry that has a reader that it, or its bytes, lacked; with the `earlier` columns."""
    if not (previous["acl"].list.len() > 0).any():
        entries, previous = entries.clear(), previous.clear()
    today, known = entries.select(*_TODAY, bytes=BYTES), earlier(previous)
    key, wider = ["document_id", "bytes"], is_wider("acl", "before")
    changed = today.join(known, on=key, how="anti")
    copies = known.join(changed, on="bytes", how="semi")
    stays = today.select(*key, stays=True)
    copies = copies.join(stays, on=key, how="left").sort("old_path").drop("document_id")
    # The copy that has left its place is the one that moved. Of several, one may have had them all.
    by_bytes = (
        changed.join(copies.unique(["bytes", "before", "stays"], keep="first"), on="bytes")
        .sort(pl.col("stays").is_not_null(), wider, *narrowest_first("before"), "old_path")
        .unique("document_id", keep="first")
    )
    by_id = today.join(known.drop("bytes"), on="document_id")
    found = pl.concat([by_bytes.select(by_id.columns), by_id]).filter(wider)
    return found.unique("document_id", keep="first").sort("source_path")
