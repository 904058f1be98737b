"""Comparing access lists, and the list that is left to a text of an earlier version.

An empty list means everyone, so a null one stands for nobody.
"""

from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.store import OrganizationStore

_PLACE = pl.col("document_id").alias("last_id"), pl.col("text_file_hash").alias("last_hash")


def is_wider(new: str, old: str) -> pl.Expr:
    """Whether the list in the column `new` has a reader that the one in `old` lacks."""
    has_more = (pl.col(new).list.len() == 0) | (pl.col(new).list.set_difference(old).list.len() > 0)
    return (pl.col(old).list.len() > 0) & has_more


def readers_of_both(one: str, other: str) -> pl.Expr:
    shared = pl.col(one).list.set_intersection(other).list.sort()
    return (
        pl.when(pl.col(one).list.len() == 0)
        .then(other)
        .when(pl.col(other).list.len() == 0)
        .then(one)
        .when(shared.list.len() > 0)
        .then(shared)
    )


def narrowest_first(column: str) -> list[pl.Expr]:
    """Sort keys: the fewest groups come first, and a list that is open to all comes last."""
    return [pl.col(column).list.len() == 0, pl.col(column).list.len()]


def groups_in_words(acl: list[str]) -> str:
    return ", ".join(acl) or "everyone"


def catalogues_since(store: OrganizationStore, manifest: Manifest) -> Iterator[pl.LazyFrame]:
    """That version's catalogue, and each later one."""
    for version in store.versions():
        if version >= manifest.version:
            yield store.scan(store.manifest(version), "catalogue")


def follow(
    entries: pl.DataFrame, catalogues: Iterable[pl.LazyFrame], labels: Sequence[str] = ()
) -> pl.DataFrame:
    """Follow some entries of the first catalogue through the others, also where they moved.

    It gives `document_id`, the `last_id` at which the document went on, its last `labels`, and the
    `acl` that is left to its text: the readers that both the document and this very text had last.
    """
    columns = [*_PLACE, pl.col("acl", *labels)]
    found = entries.select("document_id", "text_file_hash", *columns, text_acl="acl")
    versions = (catalogue.select(columns).collect() for catalogue in catalogues)
    before = next(versions)
    for rows in versions:
        arrived = rows.join(before, on=["last_id", "last_hash"], how="anti")
        gone = found.join(rows, on="last_id", how="anti")
        left = found.join(rows, on=["last_id", "last_hash"], how="anti")
        edited = pl.concat(
            [left, found.filter(pl.col("last_hash").ne_missing(pl.col("text_file_hash")))]
        )
        own = found.select("document_id", last_id="document_id", last_hash="text_file_hash")
        # Each beats the one before. An old copy of a later edition says nothing of this one.
        for heirs in (
            gone.select("document_id", last_id="document_id").join(rows, "last_id", "semi"),
            _with_bytes(gone, "text_file_hash", rows),
            _with_bytes(left, "last_hash", arrived),
            _with_bytes(edited, "text_file_hash", arrived),
            own.join(rows, ["last_id", "last_hash"], "semi").drop("last_hash"),
        ):
            found = found.update(heirs, on="document_id")
        has_text = pl.col("last_hash") == pl.col("text_file_hash")
        found = found.update(rows, on="last_id", include_nulls=True)
        found = found.with_columns(text_acl=pl.when(has_text).then("acl").otherwise("text_acl"))
        before = rows
    return found.select("document_id", "last_id", *labels, acl=readers_of_both("acl", "text_acl"))


def _with_bytes(entries: pl.DataFrame, column: str, rows: pl.DataFrame) -> pl.DataFrame:
    """Of several copies, the one with the fewest readers."""
    best = rows.sort(*narrowest_first("acl"), "last_id").unique("last_hash", keep="first")
    pairs = entries.select("document_id", last_hash=column).join(best, on="last_hash")
    return pairs.select("document_id", "last_id").unique()
