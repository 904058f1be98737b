"""How an organization's last attempt at a run went.

`statistics` has no row for a run that was killed or that its set-up stopped, nor for a night that
had nothing to do. This record is only a report: losing it changes no table.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from cenote_pipeline.errors import CenoteError, Message, message_of
from cenote_pipeline.lake.store import OrganizationStore

_NAME = "attempt.json"


class Attempt(msgspec.Struct, frozen=True):
    run_id: str = ""
    """Empty for a night that had nothing to do."""
    changed_at: datetime | None = None
    is_over: bool = True
    error: Message | None = None
    succeeded_at: datetime | None = None
    """When this one, or an earlier one, last ended well."""
    inputs: str = ""
    """A digest of the settings and releases that it then ran with, and of the version it left."""
    mirrored: str = ""
    """A digest of the SQL mirror's address and of the version that it was last given."""
    mirror_error: Message | None = None
    reported: list[str] = []
    """Digests of the troubles that the webhook has been told."""


def last_attempt(store: OrganizationStore) -> Attempt:
    with suppress(FileNotFoundError):
        return _decode(store.storage.read(_NAME))
    return Attempt()


def amend_attempt(store: OrganizationStore, **values: Any) -> None:
    """A name that the lake does not know gets no record, since it may be a typing mistake."""

    def change(data: bytes | None) -> bytes:
        return json.dumps(msgspec.to_builtins(replace(_decode(data), **values))).encode()

    if store.storage.exists():
        store.storage.amend(_NAME, change)


def note_failure(store: OrganizationStore, run_id: str, message: Message) -> None:
    with suppress(OSError, CenoteError):  # On a full disk, the first error is the one to report.
        now = datetime.now(UTC)
        amend_attempt(store, run_id=run_id, changed_at=now, is_over=True, error=message)


def note_success(store: OrganizationStore, run_id: str, inputs: str) -> None:
    now = datetime.now(UTC)
    ended = {"changed_at": now, "succeeded_at": now, "is_over": True, "error": None}
    amend_attempt(store, run_id=run_id, inputs=inputs, **ended)


@contextmanager
def attempting(store: OrganizationStore, run_id: str) -> Iterator[None]:
    """Inside the lock. The block ends with `note_success`, or else counts as killed."""
    amend_attempt(store, run_id=run_id, changed_at=datetime.now(UTC), is_over=False, error=None)
    try:
        yield
    except Exception as error:
        note_failure(store, run_id, message_of(error))
        raise


def killed_run(store: OrganizationStore) -> str | None:
    """The id of a run that began and never ended, and that no longer holds the lock."""
    attempt = last_attempt(store)
    # Read again, since the run may have ended well between the two looks.
    if not attempt.is_over and not store.storage.is_leased() and last_attempt(store) == attempt:
        return attempt.run_id
    return None


def _decode(data: bytes | None) -> Attempt:
    """JSON by the standard library, which can carry a name that is not UTF-8."""
    with suppress(ValueError, msgspec.ValidationError):
        return msgspec.convert(json.loads(data or b"{}"), Attempt)
    return Attempt()
