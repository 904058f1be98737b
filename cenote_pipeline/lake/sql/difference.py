"""Comparing some documents' rows in one table with the lake's, and writing those that differ."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl
import sqlalchemy as sa

from cenote_pipeline.lake.mirrors import row_hashes
from cenote_pipeline.lake.sql.schema import HEADING_CHARACTERS

_BATCH = 500
"""Rows or ids to a statement; old versions of SQLite take 999 parameters."""


class Difference(NamedTuple):
    added: int
    updated: int
    surplus: list[str]
    """The ids of the rows that the lake lacks. Deleting them is left to the caller."""


def write_difference(
    connection: sa.Connection, key: sa.Column[str], documents: list[str], rows: pl.LazyFrame
) -> Difference:
    """`key` is the table's column of document ids. Only the mirror's own columns are written."""
    table = key.table
    held: dict[str, str | None] = {}
    for some in _batches(documents):
        found = connection.execute(sa.select(table.c.id, table.c.row_hash).where(key.in_(some)))
        held.update((row[0], row[1]) for row in found)
    rows = rows.select(column.name for column in table.c if column.name != "row_hash")
    wanted = row_hashes(rows)
    changed = [row_id for row_id, digest in wanted.items() if held.get(row_id) != digest]
    if changed:
        update = table.update().where(table.c.id == sa.bindparam("held_id"))
        for frame in rows.filter(pl.col("id").is_in(changed)).collect().iter_slices(_BATCH):
            values = [_values(row) | {"row_hash": wanted[row["id"]]} for row in frame.to_dicts()]
            if new := [row for row in values if row["id"] not in held]:
                connection.execute(table.insert(), new)
            if old := [{"held_id": row.pop("id"), **row} for row in values if row["id"] in held]:
                connection.execute(update, old)
    updated = len(held.keys() & changed)
    return Difference(len(changed) - updated, updated, sorted(held.keys() - wanted.keys()))


def delete_rows(connection: sa.Connection, key: sa.Column[str], values: list[str]) -> int:
    statements = (key.table.delete().where(key.in_(some)) for some in _batches(values))
    return sum(connection.execute(statement).rowcount for statement in statements)


def _batches(values: list[str]) -> Iterator[list[str]]:
    return (values[start : start + _BATCH] for start in range(0, len(values), _BATCH))


def _values(row: dict[str, Any]) -> dict[str, Any]:
    if row.get("heading"):
        row["heading"] = row["heading"][:HEADING_CHARACTERS]
    if row.get("metadata"):
        row["metadata"] = json.loads(row["metadata"])
    return {name: _without_nul(value) for name, value in row.items()}


def _without_nul(value: Any) -> Any:
    """PostgreSQL takes NUL neither in text nor in JSON."""
    if isinstance(value, str):
        return value.replace("\0", "\ufffd")
    if isinstance(value, list):
        return [_without_nul(item) for item in value]
    if isinstance(value, dict):
        return {_without_nul(name): _without_nul(item) for name, item in value.items()}
    return value
