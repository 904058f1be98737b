"""What `document_context` takes from an entry's path and labels, which its chunks depend on."""

import json
from typing import Any

import polars as pl

from cenote_pipeline.lake.rows import to_json
from cenote_pipeline.settings import PLACEHOLDER

_COLUMNS = ("source", "source_path", "department", "category", "given_title", "metadata")


def with_context_labels(entries: pl.DataFrame, template: str) -> pl.DataFrame:
    """Only the values that the template uses, so that no other label costs any chunking."""
    names = {"title" if name == "about" else name for name in PLACEHOLDER.findall(template)}
    rows = entries.select(_COLUMNS).iter_rows() if names else ()
    labels = pl.Series([_used(names, *row) for row in rows] or [None], dtype=pl.String)
    return entries.with_columns(
        context_labels=labels if names and entries.height else pl.lit(None, pl.String)
    )


def _used(names: set[str], source: str | None, path: str, *labels: str | None) -> str | None:
    department, category, title, metadata = labels
    folder, _, name = path.removeprefix(f"{source}/" if source else "").rpartition("/")
    given: dict[str, Any] = {"name": name, "folder": folder.removesuffix("!"), "title": title}
    given |= {"department": department, "category": category}
    given |= {f"metadata.{key}": value for key, value in json.loads(metadata or "{}").items()}
    used = {name: given[name] for name in names if given.get(name) not in (None, "")}
    return to_json(used) if used else None
