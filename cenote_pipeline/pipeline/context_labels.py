"""What `document_context` takes from an entry's path and labels, which its chunks depend on."""

import json
from typing import Any

import polars as pl

from cenote_pipeline.lake.rows import to_json
from cenote_pipeline.settings import PLACEHOLDER


def with_context_labels(entries: pl.DataFrame, template: str) -> pl.DataFrame:
    """Only the values that the template uses, so that no other label costs any chunking."""
    names = {"title" if name == "about" else name for name in PLACEHOLDER.findall(template)}
    if not names:
        return entries.with_columns(context_labels=pl.lit(None, pl.String))
    # Most entries have the same values, and Python takes seconds to go through them all.
    rows = entries.select(_value(name).alias(name) for name in sorted(names))
    distinct = rows.unique()
    labels = pl.Series(map(_used, distinct.iter_rows(named=True)), dtype=pl.String)
    distinct = distinct.with_columns(context_labels=labels)
    rows = rows.join(distinct, rows.columns, "left", nulls_equal=True, maintain_order="left")
    return entries.with_columns(rows["context_labels"])


def _value(name: str) -> pl.Expr:
    """For a key of `metadata`, all of it."""
    path = pl.col("source_path")
    inside = pl.coalesce(path.str.strip_prefix(pl.col("source") + "/"), path)
    return {
        "name": path.str.extract(r"([^/]*)$"),
        "folder": inside.str.replace(r"(?:!?/|^)[^/]*$", ""),
        "title": pl.col("given_title"),
    }.get(name, pl.col(name.partition(".")[0]))


def _used(values: dict[str, Any]) -> str | None:
    for name, value in values.items():
        if name.startswith("metadata."):
            values[name] = json.loads(value or "{}").get(name.removeprefix("metadata."))
    used = {name: value for name, value in values.items() if value not in (None, "")}
    return to_json(used) if used else None
