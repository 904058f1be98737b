"""What a place must offer to hold a lake: lease, read, write once, commit and collect garbage."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

import polars as pl

from cenote_pipeline.errors import RefusedError
from cenote_pipeline.lake.schemas import SCHEMAS

FORMAT = 1
RUNS = "statistics.parquet"
"""The one file of the `statistics` table, which belongs to no version."""


class Storage(ABC):
    """One organization's files, by names such as `parts/a.parquet`. Each is whole or absent.

    Reading needs no lease, and raises `FileNotFoundError` for a file that is not there.
    """

    scratch: Path
    """An empty folder on this machine, for the length of the lease."""

    @abstractmethod
    def lease(self, on_wait: Callable[[], object]) -> AbstractContextManager[None]:
        """Be the only writer, waiting for another to end. It makes the organization exist."""

    @abstractmethod
    def is_leased(self) -> bool: ...

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def names(self, folder: str, suffix: str = ".parquet") -> list[str]:
        """The files under the folder, at any depth, sorted."""

    @abstractmethod
    def size(self, name: str) -> int: ...

    @abstractmethod
    def locate(self, name: str) -> str:
        """Where a person finds the file or folder."""

    @abstractmethod
    def locate_table(self, table: str) -> str: ...

    @abstractmethod
    def fetch(self, names: Sequence[str]) -> list[Path]:
        """The files on this machine, for reading only."""

    def read(self, name: str) -> bytes:
        return self.fetch([name])[0].read_bytes()

    def scan(self, names: Sequence[str], table: str, name_column: str = "") -> pl.LazyFrame:
        """These files of a table as one frame. A column added since they were written is null."""
        schema, paths = SCHEMAS[table], self.fetch(names)
        if not paths:
            return pl.LazyFrame(schema=schema | ({name_column: pl.String} if name_column else {}))
        rows = pl.scan_parquet(
            paths,
            schema=schema,
            glob=False,
            hive_partitioning=False,
            missing_columns="insert",
            include_file_paths=name_column or None,
        )
        folder = len(str(paths[0])) - len(names[0])
        return rows.with_columns(pl.col(name_column).str.slice(folder)) if name_column else rows

    @abstractmethod
    def write(self, name: str, data: bytes | memoryview) -> None:
        """Add a file, or replace a cache. Others see it by the next commit or the lease's end."""

    @abstractmethod
    def log(self, name: str) -> AbstractContextManager[BinaryIO]:
        """A new file that is written a line at a time."""

    @abstractmethod
    def commit(self, name: str, data: bytes) -> None:
        """Add or replace a file in one step, after which it and all earlier writes are safe."""

    @abstractmethod
    def publish(self, tables: Mapping[str, Sequence[str] | None]) -> None:
        """Show these files as each public table; None withdraws one. A repeat repairs them."""

    @abstractmethod
    def collect(self, names: Iterable[str]) -> None:
        """Erase these files, if they are there."""

    @abstractmethod
    def amend(self, name: str, change: Callable[[bytes | None], bytes | None]) -> None:
        """Change a small file without the lease, losing no other's change. `change` may repeat."""


class LakeStorage(ABC):
    """What the organizations of a lake share."""

    @abstractmethod
    def organizations(self) -> list[str]:
        """Those that have been run into this lake, sorted."""

    @abstractmethod
    def organization(self, name: str) -> Storage: ...

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def lock(self, name: str) -> AbstractContextManager[None]:
        """Be the only one in the whole lake to hold this name."""

    @abstractmethod
    def is_locked(self, name: str) -> bool: ...

    @abstractmethod
    def private_folder(self) -> Path:
        """A folder on this machine, made if need be, for what the lake can do without."""

    @abstractmethod
    def _format_file(self, initial: bytes | None = None) -> bytes | None:
        """The content of `format.json`, which becomes `initial` if there is none."""

    def identity(self) -> str:
        """Random, and the same wherever the lake is moved or copied to. It makes the lake exist."""
        self.check_format()
        initial = json.dumps({"format": FORMAT, "id": str(uuid4())}).encode()
        return str(json.loads(self._format_file(initial) or initial)["id"])

    def check_format(self) -> None:
        """Refuse a lake that a later release wrote."""
        if (data := self._format_file()) and (found := json.loads(data)["format"]) > FORMAT:
            raise RefusedError(
                f"The lake {self} has format {found}, and this release reads up to {FORMAT}. "
                "Upgrade cenote-pipeline; the lake was not touched."
            )
