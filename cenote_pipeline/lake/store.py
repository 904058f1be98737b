"""One organization's versions, parts and public tables, whatever storage holds them."""

import io
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from uuid import uuid4

import msgspec
import polars as pl

from cenote_pipeline.errors import ConfigurationError, RefusedError
from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.names import check_name
from cenote_pipeline.lake.schemas import TABLES
from cenote_pipeline.lake.storage import open_lake
from cenote_pipeline.lake.storage.interface import RUNS

ROW_GROUP = 1000
"""Rows are sorted by document, so a reader of one document decodes about this many."""


def to_parquet(frame: pl.DataFrame | pl.LazyFrame, read_whole: bool = False) -> memoryview:
    """What the pipeline reads whole is written for speed, and a table for size and look-ups."""
    buffer = io.BytesIO()
    if isinstance(frame, pl.LazyFrame):
        frame.sink_parquet(buffer, compression_level=1)
    elif read_whole:
        frame.write_parquet(buffer, compression="lz4", statistics=False)
    else:
        frame.write_parquet(buffer, compression_level=1, row_group_size=ROW_GROUP)
    return buffer.getbuffer()


def organizations_in(lake: Path) -> list[str]:
    return open_lake(lake).organizations()


@dataclass(unsafe_hash=True)
class OrganizationStore:
    """One organization's share of a lake. Nothing is read or written across organizations."""

    lake: Path
    organization: str

    def __post_init__(self) -> None:
        self.organization = check_name(self.organization)
        (lake := open_lake(self.lake)).check_format()
        self.storage = lake.organization(self.organization)

    def lock(
        self, on_wait: Callable[[str], object] = lambda _: None
    ) -> AbstractContextManager[None]:
        """Be the only writer, waiting for another to end."""
        self.refuse_twin()
        waiting = f"Another run is writing {self.organization}; waiting for it to end."
        return self.storage.lease(lambda: on_wait(waiting))

    def refuse_twin(self) -> None:
        """On macOS and on network shares, names that differ only in case are one folder."""
        for other in organizations_in(self.lake):
            if other != self.organization and other.casefold() == self.organization.casefold():
                raise ConfigurationError(
                    f"The lake has an organization {other!r}, which differs from "
                    f"{self.organization!r} only in case. Use that name, or another."
                )

    def versions(self) -> list[int]:
        """The versions that are kept, oldest first."""
        return sorted(int(PurePosixPath(n).stem) for n in self.storage.names("versions", ".json"))

    def manifest(self, version: int) -> Manifest:
        try:
            return msgspec.json.decode(self.storage.read(_manifest_name(version)), type=Manifest)
        except FileNotFoundError:
            kept = ", ".join(map(str, self.versions())) or "none"
            message = f"{self.organization} has no version {version}. Versions kept: {kept}."
            raise ConfigurationError(message) from None

    def live(self) -> Manifest | None:
        versions = self.versions()
        return self.manifest(versions[-1]) if versions else None

    def commit(self, manifest: Manifest) -> None:
        """Make a version live, or amend one."""
        data = msgspec.json.format(msgspec.json.encode(manifest), indent=1)
        self.storage.commit(_manifest_name(manifest.version), data)

    def drop(self, versions: Iterable[int]) -> None:
        self.storage.collect(map(_manifest_name, versions))

    def publish(self, manifest: Manifest | None) -> None:
        """Bring the public tables in line with a version. Repeating it after a crash repairs."""
        tables: dict[str, list[str] | None] = {}
        for table in TABLES:
            is_withdrawn = manifest and manifest.purged and table != "changes"
            names = [RUNS] if table == "statistics" else self.part_names(manifest, table)
            tables[table] = None if is_withdrawn else names
        self.storage.publish(tables)

    def write_once(self, stem: str, data: memoryview) -> str:
        """Add a part or a pack, which never changes; give its name."""
        self.storage.write(name := f"{stem}.parquet", data)
        return name

    def write_part(self, table: str, frame: pl.DataFrame | pl.LazyFrame) -> str:
        name = self.write_once(f"parts/{table}-{uuid4().hex}", to_parquet(frame))
        return name.removeprefix("parts/")

    def part_names(self, manifest: Manifest | None, table: str) -> list[str]:
        """Refuses a part that has been written to, as root can through its link in a table."""
        if manifest is None:
            return []
        for part in (part for part in manifest.parts[table] if part in manifest.sizes):
            with suppress(FileNotFoundError):  # A reader tries again where `gc` took it.
                if self.storage.size(name := f"parts/{part}") != manifest.sizes[part]:
                    path, state = self.storage.locate(name), self.storage.locate("")
                    raise RefusedError(
                        f"{path}, a part of the table {table}, has been altered or damaged. "
                        f"Restore that file from a back-up. Without one, move {state} out of "
                        f"the lake and run again: {self.organization} then starts anew, without "
                        "its versions, its consumers and the documents that have no file."
                    )
        return [f"parts/{part}" for part in manifest.parts[table]]

    def part_sizes(self, manifest: Manifest) -> dict[str, int]:
        parts = (part for parts in manifest.parts.values() for part in parts)
        return {part: self.storage.size(f"parts/{part}") for part in parts}

    def scan(self, manifest: Manifest | None, table: str) -> pl.LazyFrame:
        """A table as it is in that version; without a version it is empty."""
        return self.storage.scan(self.part_names(manifest, table), table)

    def scan_parts(self, parts: Iterable[str], table: str) -> pl.LazyFrame:
        return self.storage.scan([f"parts/{part}" for part in parts], table)


def _manifest_name(version: int) -> str:
    return f"versions/{version:08}.json"
