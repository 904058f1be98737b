"""The served vectors in PostgreSQL, with pgvector. A row belongs to a text, and not to a chunk."""

import polars as pl
import sqlalchemy as sa

from cenote_pipeline.errors import CenoteError, Remedy
from cenote_pipeline.lake.sql.creation import take_turn
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.lake.vectors import Served

_TABLE = """
CREATE TABLE IF NOT EXISTS knowledge_vectors (
    organization_id varchar(200) REFERENCES organizations ON DELETE CASCADE,
    content_hash varchar(64),
    model text NOT NULL,
    vector vector NOT NULL,
    model_key varchar(16),
    PRIMARY KEY (organization_id, content_hash))
"""
_OWN = "FROM knowledge_vectors WHERE organization_id = %s"
_INSERT = (
    "INSERT INTO knowledge_vectors (organization_id, model, model_key, content_hash, vector) "
    "VALUES (%s, %s, %s, %s, %s)"
)


def drop_surplus_vectors(
    connection: sa.Connection, store: OrganizationStore, served: Served
) -> pl.Series:
    """Leave only the vectors of texts whose vector is served; give their hashes."""
    wanted = store.scan_files(served.packs, "vectors").select("content_hash").collect().to_series()
    if not sa.inspect(connection).has_table("knowledge_vectors"):
        return wanted.clear()
    name = store.organization
    found = connection.exec_driver_sql(f"SELECT content_hash {_OWN}", (name,)).scalars().all()
    held = pl.Series(found, dtype=pl.String)
    if surplus := held.filter(~held.is_in(wanted.implode())).to_list():
        connection.exec_driver_sql(f"DELETE {_OWN} AND content_hash = ANY(%s)", (name, surplus))
    return held


def create_vector_table(connection: sa.Connection) -> None:
    if sa.inspect(connection).has_table("knowledge_vectors"):
        return
    take_turn(connection)
    try:
        connection.exec_driver_sql("CREATE EXTENSION IF NOT EXISTS vector")
    except (sa.exc.ProgrammingError, sa.exc.NotSupportedError, sa.exc.OperationalError):
        raise CenoteError(
            "The database has the chunks, but cannot take their vectors. Install pgvector, and "
            "have a superuser run CREATE EXTENSION vector.",
            Remedy.SYNC,
        ) from None
    # The mirror may have a schema of its own, and the extension lie in another.
    home = "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'"
    schema = connection.exec_driver_sql(home).scalar_one()
    connection.exec_driver_sql(_TABLE.replace("vector vector", f"vector {schema}.vector"))


def add_missing_vectors(
    connection: sa.Connection, store: OrganizationStore, served: Served
) -> None:
    assert served.model
    own = (store.organization, served.model.name, served.model.key)
    connection.exec_driver_sql(
        f"DELETE {_OWN} AND (model, model_key) IS DISTINCT FROM (%s, %s)", own
    )
    is_new = ~pl.col("content_hash").is_in(
        drop_surplus_vectors(connection, store, served).implode()
    )
    text = pl.format("[{}]", pl.col("vector").cast(pl.List(pl.String)).list.join(","))
    for pack in served.packs:
        rows = store.scan_files([pack], "vectors").filter(is_new).select("content_hash", text)
        if new := [own + row for row in rows.collect().rows()]:
            connection.exec_driver_sql(_INSERT, new)
