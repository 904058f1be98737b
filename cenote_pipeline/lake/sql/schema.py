"""The mirror's tables. Each column but `id` and `row_hash` has the name that it has in the lake."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql

HEADING_CHARACTERS = 300
"""Not the column's type, since in some encodings `varchar` counts bytes."""

METADATA = sa.MetaData()
_ID, _NAME, _HASH = sa.String(36), sa.String(200), sa.String(64)
_TEXTS = sa.JSON().with_variant(postgresql.ARRAY(sa.Text), "postgresql")
_OBJECT = sa.JSON().with_variant(postgresql.JSONB(), "postgresql")
_TIME = sa.DateTime(timezone=True)


def _columns(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]


def _later(name: str, kind: Any) -> sa.Column[Any]:
    """A column that an earlier release did not make, which a sync adds to its tables."""
    return sa.Column(name, kind, info={"is_later": True})


def _reference(name: str, table: sa.Table) -> sa.Column[str]:
    key = sa.ForeignKey(table.c.id, ondelete="CASCADE")
    return sa.Column(name, table.c.id.type, key, nullable=False, index=True)


def _table(name: str, *columns: sa.Column[Any]) -> sa.Table:
    """`row_hash` is a digest of the row as it was written, by which the next sync finds changes."""
    return sa.Table(
        name,
        METADATA,
        sa.Column("id", _ID, primary_key=True),
        _reference("organization_id", ORGANIZATIONS),
        *columns,
        sa.Column("row_hash", sa.String(32)),
    )


def _labels() -> list[sa.Column[Any]]:
    return [
        *_columns(sa.Text, "source_path", "title", "url", "content_type", "language"),
        *_columns(sa.Text, "department", "category"),
        sa.Column("acl", _TEXTS),
        sa.Column("metadata", _OBJECT),
    ]


ORGANIZATIONS = sa.Table(
    "organizations",
    METADATA,
    sa.Column("id", _NAME, primary_key=True),
    sa.Column("version", sa.Integer),
    sa.Column("lake_id", _ID),
)
DOCUMENTS = _table(
    "knowledge_documents",
    *_labels(),
    *_columns(sa.Text, "status", "error_code", "error_message"),
    sa.Column("stale", sa.Boolean),
    _later("parent_id", _ID),
)
DOCUMENT_VERSIONS = _table(
    "knowledge_document_versions",
    _reference("document_id", DOCUMENTS),
    sa.Column("author", sa.Text),
    *_columns(_TIME, "created", "modified"),
    *_columns(sa.BigInteger, "pages", "characters", "chunks", "tokens"),
)
CHUNKS = _table(
    "knowledge_chunks",
    _reference("document_id", DOCUMENTS),
    _reference("document_version_id", DOCUMENT_VERSIONS),
    sa.Column("chunk_number", sa.Integer),
    sa.Column("heading", sa.Text),
    sa.Column("heading_path", _TEXTS),
    sa.Column("content", sa.Text, nullable=False),
    sa.Column("content_hash", _HASH, nullable=False, index=True),
    *_columns(sa.Integer, "section_level", "page_start", "page_end"),
    *_columns(sa.Integer, "token_count", "character_count"),
    *_labels(),
    sa.Column("created_at", _TIME),
    _later("author", sa.Text),
    _later("modified", _TIME),
    _later("doubt", sa.Text),
    _later("boxes", _OBJECT),
    _later("links", _OBJECT),
)
