"""Reading one whole version without the lock, while runs, `gc` and `purge` go on."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import polars as pl

from cenote_pipeline.errors import ConfigurationError
from cenote_pipeline.lake.access_lists import catalogues_since, follow
from cenote_pipeline.lake.buckets import bucket_of
from cenote_pipeline.lake.ids import make_id
from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.store import OrganizationStore

Result = TypeVar("Result")
_ATTEMPTS = 10
OF_A_DOCUMENT = (
    *("document_id", "document_version_id", "source_path"),
    *("acl", "language", "department", "category"),
)
"""The columns that `Filters` test."""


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


@dataclass(frozen=True, kw_only=True)
class Filters:
    """Which chunks are asked for. None asks for any."""

    document_id: str | None = None
    source_path: str | None = None
    document_version_id: str | None = None
    version: int | None = None
    language: str | None = None
    department: str | None = None
    category: str | None = None
    groups: list[str] | None = None

    def version_in(self, store: OrganizationStore, live: Manifest | None) -> Manifest | None:
        """`live` itself if it is that one."""
        manifest = live if self.version is None else store.manifest(self.version)
        if self.document_version_id is not None:
            versions = store.versions() if self.version is None else [self.version]
            manifest = _last_with(store, versions, self.document_version_id)
        return live if manifest and live and manifest.version == live.version else manifest

    def wanted(self) -> pl.Expr:
        """It needs only columns that all chunks of a document share."""
        values = {name: getattr(self, name) for name in OF_A_DOCUMENT if name != "acl"}
        if self.source_path is not None:
            values["source_path"] = unicodedata.normalize("NFC", self.source_path)
        tests = [pl.col(name) == value for name, value in values.items() if value is not None]
        return pl.all_horizontal(True, *tests, self.groups is None or _may_read(self.groups))

    def scan(
        self,
        store: OrganizationStore,
        manifest: Manifest | None,
        live: Manifest | None,
        among: list[str] | None = None,
    ) -> pl.LazyFrame:
        """That version's chunks which pass; with `among`, of those documents only.

        Collect them inside `retrying`.
        """
        own = self.document_id
        if own is None and self.source_path is not None:
            own = make_id(store.organization, unicodedata.normalize("NFC", self.source_path))
        among = [own] if among is None and own is not None else among
        rows = scan_documents(store, manifest, "chunks", among).filter(self.wanted())
        if self.groups is not None and manifest and live and manifest is not live:
            closed = _closed(store, manifest, live, among, _may_read(self.groups))
            rows = rows.join(closed, on="document_id", how="anti")
        return rows


def scan_documents(
    store: OrganizationStore, manifest: Manifest | None, table: str, ids: list[str] | None
) -> pl.LazyFrame:
    """Only the parts that hold these documents are read. None stands for all."""
    if manifest is None or ids is None:
        return store.scan(manifest, table)
    parts, known = manifest.parts[table], [key for key in ids if re.match("[0-9a-f]{4}", key)]
    buckets = pl.DataFrame({"document_id": known}, {"document_id": pl.String})
    own = buckets.select(bucket_of(len(parts)).unique().sort()).to_series()
    rows = store.scan_parts([parts[bucket] for bucket in own], table)
    return rows.filter(pl.col("document_id").is_in(buckets.to_series().implode()))


def _closed(
    store: OrganizationStore,
    old: Manifest,
    live: Manifest,
    ids: list[str] | None,
    may_read: pl.Expr,
) -> pl.LazyFrame:
    """An old version must not open a text that has been closed since, in place or by a move."""
    today, then = (scan_documents(store, m, "catalogue", ids) for m in (live, old))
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
) -> Manifest | None:
    """The newest of these versions that has the document version."""
    for manifest in map(store.manifest, reversed(versions)):
        entries = store.scan(manifest, "catalogue").select("document_version_id")
        if entries.filter(document_version_id=document_version_id).collect().height:
            return manifest
    return None
