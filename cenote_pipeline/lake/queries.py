"""Reading one whole version without the lock, while runs, `gc` and `purge` go on."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import polars as pl

from cenote_pipeline.errors import ConfigurationError
from cenote_pipeline.lake.access_lists import catalogues_since, follow
from cenote_pipeline.lake.buckets import bucket_of, scan_bucket
from cenote_pipeline.lake.ids import make_id
from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.store import OrganizationStore

Result = TypeVar("Result")
_ATTEMPTS = 10


def retrying(read: Callable[[], Result]) -> Result:
    """Call `read`, which starts from a manifest, again if a writer took a file from under it.

    Parts never change, so a read that gets to its end has seen one version.
    """
    for _ in range(_ATTEMPTS - 1):
        with suppress(FileNotFoundError, pl.exceptions.PolarsError, ConfigurationError):
            return read()
    return read()


def live_version(store: OrganizationStore) -> Manifest | None:
    return retrying(store.live)


def scan_chunks(
    store: OrganizationStore,
    *,
    document_id: str | None = None,
    source_path: str | None = None,
    document_version_id: str | None = None,
    version: int | None = None,
    groups: list[str] | None = None,
    **labels: str | None,
) -> pl.LazyFrame:
    """The chunks that pass every filter that is given. Collect them inside `retrying`."""
    live = store.live()
    manifest = live if version is None else store.manifest(version)
    if source_path is not None:
        source_path = unicodedata.normalize("NFC", source_path)
        document_id = document_id or make_id(store.organization, source_path)
    if document_version_id is not None:
        versions = store.versions() if version is None else [version]
        manifest, owner = _last_with(store, versions, document_version_id)
        document_id = owner if document_id is None else document_id
    wanted = {
        "document_id": document_id,
        "source_path": source_path,
        "document_version_id": document_version_id,
        **labels,
    }
    rows = scan_document(store, manifest, "chunks", document_id).filter(
        True, *(pl.col(name) == value for name, value in wanted.items() if value is not None)
    )
    if groups is None:
        return rows
    may_read = _may_read(groups)
    if manifest and live and manifest.version != live.version:
        closed = _closed(store, manifest, live, document_id, may_read)
        rows = rows.join(closed, on="document_id", how="anti")
    return rows.filter(may_read)


def scan_document(
    store: OrganizationStore, manifest: Manifest | None, table: str, document_id: str | None
) -> pl.LazyFrame:
    """Only the part that holds the document; every part where none is named."""
    if manifest is None or document_id is None:
        return store.scan(manifest, table)
    if not re.match("[0-9a-f]{4}", document_id):
        return store.scan(None, table)
    count = len(manifest.parts[table])
    bucket = pl.DataFrame({"document_id": [document_id]}).select(bucket_of(count)).item()
    return scan_bucket(store, manifest, table, bucket, count)


def _closed(
    store: OrganizationStore,
    old: Manifest,
    live: Manifest,
    document_id: str | None,
    may_read: pl.Expr,
) -> pl.LazyFrame:
    """An old version must not open a text that has been closed since, in place or by a move."""
    today, then = (scan_document(store, m, "catalogue", document_id) for m in (live, old))
    key = ["document_id", "text_file_hash"]
    labels = today.join(then, on=key, how="semi").select("document_id", "acl")
    gone = then.drop_nulls("text_key").join(today, on=key, how="anti").select("document_id")
    if (entries := gone.collect()).height:
        last = follow(entries, catalogues_since(store, old))
        labels = pl.concat([labels, last.select("document_id", "acl").lazy()])
    # A link that is no longer followed keeps no list that would say who may read its target.
    links = today.filter(error_code="link").select("document_id")
    return pl.concat([labels.filter(~may_read.fill_null(False)).select("document_id"), links])


def _may_read(groups: list[str]) -> pl.Expr:
    is_member = pl.element().is_in(pl.Series(groups, dtype=pl.String).implode())
    return (pl.col("acl").list.len() == 0) | pl.col("acl").list.eval(is_member).list.any()


def _last_with(
    store: OrganizationStore, versions: list[int], document_version_id: str
) -> tuple[Manifest | None, str | None]:
    """The newest of these versions that has the document version, and the document's id."""
    for manifest in map(store.manifest, reversed(versions)):
        entries = store.scan(manifest, "catalogue")
        found = entries.filter(document_version_id=document_version_id).select("document_id")
        for (document_id,) in found.collect().rows():
            return manifest, document_id
    return None, None
