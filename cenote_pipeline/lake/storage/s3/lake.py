"""What the organizations of a lake in a bucket share."""

import os
import time
from contextlib import AbstractContextManager, suppress
from hashlib import sha256
from pathlib import Path

from cenote_pipeline.errors import ConfigurationError
from cenote_pipeline.lake.storage.interface import LakeStorage, Storage
from cenote_pipeline.lake.storage.s3.bucket import open_bucket
from cenote_pipeline.lake.storage.s3.downloads import downloads_folder
from cenote_pipeline.lake.storage.s3.lease import Lease, is_held
from cenote_pipeline.lake.storage.s3.writing import S3Storage, leased_here

_FORMAT = "_state/format.json"
_FORMAT_TRUSTED_SECONDS = 60
"""A command asks for the format many times. A writer always reads it anew."""


class S3Lake(LakeStorage):
    def __init__(self, url: str) -> None:
        self._bucket = open_bucket(url)

    def __str__(self) -> str:
        return self._bucket.url

    def organizations(self) -> list[str]:
        return self._bucket.folders("_state/organizations")

    def organization(self, name: str) -> Storage:
        return leased_here(self._bucket, name) or S3Storage(
            self._bucket, name, self._prepare_to_write
        )

    def exists(self) -> bool:
        return self._format_file() is not None

    def lock(self, name: str) -> AbstractContextManager[None]:
        return Lease(self._bucket, f"_state/{name}.lock").held()

    def is_locked(self, name: str) -> bool:
        return is_held(self._bucket, f"_state/{name}.lock")

    def private_folder(self) -> Path:
        cache = os.path.abspath(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
        name = f"lake-{sha256(self._bucket.url.encode()).hexdigest()[:16]}"
        with suppress(OSError):  # A container may have no home that it can write to.
            (folder := Path(cache, "cenote-pipeline", name)).mkdir(0o700, True, exist_ok=True)
            return folder
        (folder := downloads_folder() / name).mkdir(exist_ok=True)
        return folder

    def _format_file(self, initial: bytes | None = None) -> bytes | None:
        known = self._bucket.format_file
        if known and time.monotonic() - known[1] < _FORMAT_TRUSTED_SECONDS:
            return known[0]
        found = self._bucket.get(_FORMAT)
        if found is None and initial:
            self._bucket.swap(_FORMAT, initial, None)
            found = self._bucket.get(_FORMAT)
        if found:
            self._bucket.format_file = found.data, time.monotonic()
        return found.data if found else None

    def _replace_format_file(self, data: bytes) -> None:
        self._bucket.put(_FORMAT, data)
        self._bucket.format_file = None

    def _prepare_to_write(self) -> None:
        """Two writes that must fail. If one does not, it leaves the same bytes as were there."""
        bucket = self._bucket
        bucket.format_file = None
        self.create()
        if not bucket.has_conditional_writes and (data := self._format_file()):
            for header, etag in (("If-None-Match", None), ("If-Match", f'"{"0" * 32}"')):
                if bucket.swap(_FORMAT, data, etag):
                    raise ConfigurationError(
                        f"The storage of {self} does not honour conditional writes: it ignores "
                        f"{header}. Two runs could overwrite each other's work there, so it "
                        "cannot hold a lake."
                    )
            bucket.has_conditional_writes = True
