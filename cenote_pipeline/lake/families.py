"""Following `parent_id` between containers and their members, through any number of levels."""

import polars as pl


def with_members(entries: pl.DataFrame, ids: pl.Series) -> pl.Expr:
    """A filter for these documents and all that lies inside them."""
    return _reached(entries, ids, "parent_id", "document_id")


def with_containers(entries: pl.DataFrame, ids: pl.Series) -> pl.Expr:
    """A filter for these documents and all that they lie in."""
    return _reached(entries, ids, "document_id", "parent_id")


def _reached(entries: pl.DataFrame, ids: pl.Series, start: str, end: str) -> pl.Expr:
    links, found = entries.select(start, end).drop_nulls(), ids
    while (ids := links.filter(pl.col(start).is_in(ids.implode()))[end].unique()).len():
        found = pl.concat([found, ids])
    return pl.col("document_id").is_in(found.implode())
