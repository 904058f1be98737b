"""Making the mirror's tables, and the columns that a database of an earlier release lacks."""

import sqlalchemy as sa

from cenote_pipeline.errors import ConfigurationError
from cenote_pipeline.lake.sql.schema import METADATA

_LOCKS = {
    # The number spells "cenote". The lock ends with the transaction, so it suits a pooler.
    "postgresql": "SELECT pg_advisory_xact_lock(109287295644773)",
    "sqlite": "BEGIN IMMEDIATE",
}


def take_turn(connection: sa.Connection) -> None:
    """Several lakes may share a database, so it is the database that makes them take turns."""
    if lock := _LOCKS.get(connection.dialect.name):
        connection.exec_driver_sql(lock)


def create_tables(connection: sa.Connection) -> None:
    if not _missing_columns(connection):
        return
    take_turn(connection)
    METADATA.create_all(connection)
    for column in _missing_columns(connection):
        definition = sa.schema.CreateColumn(column).compile(connection)
        connection.exec_driver_sql(f"ALTER TABLE {column.table.name} ADD {definition}")


def _missing_columns(connection: sa.Connection) -> list[sa.Column[object]]:
    inspector, missing = sa.inspect(connection), []
    for table in METADATA.sorted_tables:
        exists = inspector.has_table(table.name)
        present = {found["name"] for found in inspector.get_columns(table.name)} if exists else ()
        for column in (column for column in table.c if column.name not in present):
            if exists and not column.info.get("is_later"):
                raise ConfigurationError(
                    f"The database has a table {table.name} without the column {column.name}. "
                    "If it is another program's, give the mirror a database or schema of its own."
                )
            missing.append(column)
    return missing
