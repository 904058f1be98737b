"""The SQL mirror of the live version. SQLAlchemy is loaded only when there is a URL."""

import os
from dataclasses import dataclass

from cenote_pipeline.lake.store import OrganizationStore

URL_VARIABLE = "CENOTE_SQL_URL"


@dataclass(frozen=True)
class Synced:
    """The version that the database now has, and the rows of `knowledge_chunks` it took."""

    version: int | None
    chunks_added: int = 0
    chunks_updated: int = 0
    chunks_deleted: int = 0
    taken_over: bool = False
    """Whether the organization's rows were another lake's."""


def configured_url() -> str | None:
    return os.environ.get(URL_VARIABLE) or None


def sync_if_configured(store: OrganizationStore) -> Synced | None:
    if (url := configured_url()) is None:
        return None
    from cenote_pipeline.lake.sql.mirror import sync

    return sync(store, url)
