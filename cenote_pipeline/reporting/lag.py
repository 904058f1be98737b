"""What is behind the live version, in words: vectors, stores and the user's own consumers."""

from datetime import UTC, datetime, timedelta

import polars as pl

from cenote_pipeline.errors import Message
from cenote_pipeline.lake.attempts import Attempt
from cenote_pipeline.lake.consumers import waiting_since
from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.mirrors import STORES
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.lake.vectors import read_served, wanted_model
from cenote_pipeline.pipeline.followers import behind, configured_stores

REFUSED = "No vector for a text that the model refuses, or cannot read to its end"
_FORGET = "If that store is no longer used, run `cenote-pipeline sync --forget`."
GRACE = timedelta(hours=1)
"""All is behind when a version is new. Pages and the webhook leave it this long to follow."""


def lagging(
    store: OrganizationStore, live: Manifest | None, attempt: Attempt, is_strict: bool
) -> list[Message]:
    if live is None:
        return []

    def is_late(version: int) -> bool:
        """A run has come and gone since that version, or the grace is over."""
        if is_strict or version not in store.versions():
            return True
        made_at, last = store.manifest(version).created_at, attempt.last
        has_idled = last is not None and last.outcome != "published" and last.started_at > made_at
        return has_idled or datetime.now(UTC) - made_at > GRACE

    messages: list[Message] = []
    for name, progress in behind(store, live, attempt).items():
        if name not in STORES:
            said: Message = ("The vectors are behind.", *progress.fault)
        else:
            unset = () if progress.fault or name in configured_stores() else (_FORGET,)
            said = (f"{STORES[name].title} is behind.", *progress.fault, *unset)
        since = max(live.created_at, attempt.last.started_at if attempt.last else live.created_at)
        is_long_ago = datetime.now(UTC) - since > GRACE and not attempt.running
        if progress.fault or is_strict or is_long_ago or _FORGET in said:
            messages.append(said)
    for name, version in waiting_since(store, live).items():
        if is_late(version):
            messages.append(
                (
                    f"The consumer {name} is behind: it has not acknowledged version {version}.",
                    "If it is no longer used, give it to `cenote-pipeline changes` with --forget.",
                )
            )
    return messages


def refused_documents(store: OrganizationStore, live: Manifest | None) -> list[str]:
    """The paths of those with a text that the model would not take."""
    if not wanted_model(live) or not (refused := read_served(store).refused):
        return []
    rows = store.scan(live, "chunks").filter(pl.col("content_hash").is_in(refused))
    return sorted(set(rows.select("source_path").collect().to_series()))
