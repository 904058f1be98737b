"""The record of how an organization's last run went. Whatever tells of that reads it here.

`statistics` is the public history, and has no row for a run that was killed or that its set-up
stopped, nor for a night that had nothing to do. Losing this record changes no table.
"""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from posixpath import basename
from typing import Any

import msgspec
import polars as pl
from msgspec.structs import asdict, replace

from cenote_pipeline.errors import DamageError, Message, RefusedError, message_of
from cenote_pipeline.lake.statistics import read_runs, write_runs
from cenote_pipeline.lake.store import OrganizationStore

_NAME = "attempt.json"


class Ending(msgspec.Struct, frozen=True):
    """How a run ended. Its fields are columns of `statistics`."""

    run_id: str
    started_at: datetime
    outcome: str
    message: Message
    version: int | None
    duration_ms: float

    def as_row(self) -> dict[str, Any]:
        return asdict(self) | {"message": " ".join(self.message) or None}


class Progress(msgspec.Struct, frozen=True):
    """How far a follower of the live version has come."""

    stamp: str = ""
    """Stands for the version and the vectors that it has."""
    fault: Message = ()


class Attempt(msgspec.Struct, frozen=True):
    last: Ending | None = None
    running: str = ""
    """The id of a run that has begun since, and has not ended."""
    newly_failed: list[str] = []
    """The ids of the failed documents that the last run brought, until a quiet night."""
    succeeded_at: datetime | None = None
    """When a run or a quiet night last ended well."""
    inputs: str = ""
    """A digest of the settings and releases that it then ran with, and of the version it left."""
    chunk_vectors: Progress | None = None
    sql_mirror: Progress | None = None
    qdrant_mirror: Progress | None = None
    reported: list[str] = []
    """Digests of the troubles that the webhook has been told."""


def ending_of(
    store: OrganizationStore, run_id: str, started_at: datetime, error: Exception | None
) -> Ending:
    """For a run that ends now, and has published nothing."""
    outcome = "refused" if isinstance(error, RefusedError) else "error" if error else "unchanged"
    message, version = message_of(error) if error else (), max(store.versions(), default=None)
    duration = round((datetime.now(UTC) - started_at).total_seconds() * 1000, 1)
    return Ending(run_id, started_at, outcome, message, version, duration)


def last_attempt(store: OrganizationStore) -> Attempt:
    """A lake that was copied or upgraded has only its `statistics` to tell of earlier runs."""
    attempt = Attempt()
    with suppress(FileNotFoundError):
        attempt = _decode(store.storage.read(_NAME))
    if attempt.last and attempt.succeeded_at:
        return attempt
    with suppress(DamageError):  # The next run says so.
        runs = read_runs(store).select(Ending.__struct_fields__)
        for row in runs.tail(0 if attempt.last else 1).to_dicts():
            row["message"] = (row["message"],) if row["message"] else ()
            attempt = replace(attempt, last=Ending(**row))
        good = runs.filter(pl.col("message").is_null())["started_at"].last()
        attempt = replace(attempt, succeeded_at=attempt.succeeded_at or good)
    return attempt


def amend_attempt(store: OrganizationStore, **values: Any) -> None:
    """A name that the lake does not know gets no record, since it may be a typing mistake."""

    def change(data: bytes | None) -> bytes:
        return json.dumps(msgspec.to_builtins(replace(_decode(data), **values))).encode()

    if store.storage.exists():
        store.storage.amend(_NAME, change)


def note_failure(store: OrganizationStore, ending: Ending) -> None:
    amend_attempt(store, last=ending, running="", newly_failed=[], inputs="")


def killed_run(store: OrganizationStore) -> str | None:
    """The id of a run that began and never ended, and that no longer holds the lock."""
    run_id = last_attempt(store).running
    # Read again, since the run may have ended well between the two looks.
    if run_id and not store.storage.is_leased() and last_attempt(store).running == run_id:
        return run_id
    return None


def forget_names(store: OrganizationStore, paths: Iterable[str]) -> None:
    """Take these files' names out of the messages here and in `statistics`. Needs the lock."""
    attempt, runs = last_attempt(store), read_runs(store)
    texts = {*runs["message"].drop_nulls(), *(attempt.last.message if attempt.last else ())}
    names = {name for path in paths for name in (path, basename(path)) if name}
    everything = "\n".join(texts)
    found = sorted((name for name in names if name in everything), key=len, reverse=True)
    if not found:
        return
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, found))})(?!\w)")
    without = {text: pattern.sub("[purged]", text) for text in texts}
    if last := attempt.last:
        amend_attempt(store, last=replace(last, message=tuple(map(without.get, last.message))))
    if runs.height:
        write_runs(store, runs.with_columns(pl.col("message").replace(without)))
        store.storage.erase_copies()


def _decode(data: bytes | None) -> Attempt:
    """JSON by the standard library, which can carry a name that is not UTF-8."""
    with suppress(ValueError, msgspec.ValidationError):
        return msgspec.convert(json.loads(data or b"{}"), Attempt)
    return Attempt()
