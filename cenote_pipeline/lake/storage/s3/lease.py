"""`head.json`: who writes an organization, and which objects are its files.

It changes only by a conditional write. A writer that has been replaced can therefore change
nothing that counts, however wrong its clock is and however long it was frozen.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from threading import Event, Lock, Thread
from typing import NamedTuple
from uuid import uuid4

import msgspec

from cenote_pipeline.errors import CenoteError, DamageError, StorageError
from cenote_pipeline.lake.storage.s3.bucket import Bucket, Object

LEASE_SECONDS = 30.0
"""A waiter takes over once the head has stood still for this long."""
_RENEWALS_PER_LEASE = 3
_LOOKS_PER_LEASE = 30
_CONFLICTS_BORNE = 5
_CLOCK_ERROR_SECONDS = 900
"""S3 refuses a machine whose clock is further off."""


class File(NamedTuple):
    token: str
    """Random, and part of the object's key, so that no object is ever written twice."""
    size: int


class Published(NamedTuple):
    tokens: list[str]
    log_entry: str
    """The key of an entry in the table's log, as of which it had those files."""
    etag: str
    """That entry's, by which a table that was deleted or made anew is known."""
    folder: str = ""
    """Where in the table the files are. Empty in format 2."""


class Head(msgspec.Struct):
    holder: str = ""
    writes: int = 0
    """It gives each write a new ETag."""
    files: dict[str, File] = {}
    published: dict[str, Published] = {}
    replaced: dict[str, float] = {}
    """The copies that the tables no longer have, each with the time at which it was left out."""


def decode_head(bucket: Bucket, key: str, found: Object | None) -> Head:
    try:
        return msgspec.json.decode(found.data, type=Head) if found else Head()
    except (msgspec.DecodeError, UnicodeError):
        raise DamageError(f"{bucket.url}/{key} is damaged. Restore it from a back-up.") from None


def is_held(bucket: Bucket, key: str) -> bool:
    """After a kill it stays true for a quarter of an hour, unless another takes over."""
    found = bucket.get(key)
    return found is not None and bool(decode_head(bucket, key, found).holder) and _is_recent(found)


def _is_recent(found: Object) -> bool:
    age = (datetime.now(UTC) - found.modified).total_seconds()
    return age < LEASE_SECONDS + _CLOCK_ERROR_SECONDS


class Lease:
    """Its holder changes `head` in place. Each renewal saves that as it then is."""

    def __init__(self, bucket: Bucket, key: str) -> None:
        self._bucket, self._key, self._token = bucket, key, uuid4().hex
        self._etag: str | None = None
        self._saving, self._is_lost = Lock(), False
        self.head = Head()
        self.was_released = False
        """Whether the last head is known to have been saved."""

    @contextmanager
    def held(
        self,
        on_wait: Callable[[], object] = lambda: None,
        on_absent: Callable[[], object] = lambda: None,
    ) -> Iterator[None]:
        """`on_absent` is called before a first head is written."""
        self._take(on_wait, on_absent)
        ended = Event()
        Thread(target=self._renew_until, args=[ended], daemon=True).start()
        try:
            yield
        except BaseException:
            with suppress(CenoteError):  # The first error is the one to report.
                self._release(ended)
            raise
        self._release(ended)

    def check(self) -> None:
        """Raise if the lease is known to be lost. Only `save` proves that it is not."""
        if self._is_lost:
            raise StorageError(
                f"This run lost its lease in {self._bucket.url}/{self._key}: it gave no sign of "
                f"life for {LEASE_SECONDS:g} seconds, and another took over."
            )

    def save(self) -> None:
        with self._saving:
            while not self._is_lost and not self._swap(self._etag):
                found, head = self._read()
                # Our own token means that an earlier write of ours arrived after all.
                self._is_lost = head.holder != self._token
                self._etag = found.etag if found else None
        self.check()

    def _take(self, on_wait: Callable[[], object], on_absent: Callable[[], object]) -> None:
        seen, since = None, 0.0
        while True:
            found, self.head = self._read()
            if found and self.head.holder == self._token:
                self._etag = found.etag
                return
            if found and self.head.holder and _is_recent(found):
                if seen is None:
                    on_wait()
                if found.etag != seen:
                    seen, since = found.etag, time.monotonic()
                if time.monotonic() - since < LEASE_SECONDS:
                    time.sleep(LEASE_SECONDS / _LOOKS_PER_LEASE)
                    continue
            if not found:
                on_absent()
            self.head.holder = self._token
            if self._swap(found.etag if found else None):
                return

    def _renew_until(self, ended: Event) -> None:
        while not ended.wait(LEASE_SECONDS / _RENEWALS_PER_LEASE):
            with suppress(CenoteError):  # The holder learns of it at its next write.
                self.save()

    def _release(self, ended: Event) -> None:
        ended.set()
        self.head.holder = ""
        try:
            self.save()
            self.was_released = True
        except StorageError:
            # All that counts was saved before, so a lease lost this late is no error.
            if not self._is_lost:
                raise
        finally:
            self._is_lost = True

    def _swap(self, etag: str | None) -> bool:
        self.head.writes += 1
        data = msgspec.json.encode(self.head)
        for _ in range(_CONFLICTS_BORNE):
            if new := self._bucket.swap(self._key, data, etag):
                self._etag = new
                return True
            found = self._bucket.get(self._key)
            if found and found.data == data:  # The write arrived, and its answer did not.
                self._etag = found.etag
                return True
            if (found and found.etag) != etag:
                return False
        raise StorageError(
            f"The storage keeps refusing to write {self._bucket.url}/{self._key}, although no "
            "other has changed it. Try again later."
        )

    def _read(self) -> tuple[Object | None, Head]:
        found = self._bucket.get(self._key)
        return found, decode_head(self._bucket, self._key, found)
