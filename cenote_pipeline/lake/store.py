"""Where one organization's files are in a lake, and the lock on them."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import msgspec
import polars as pl

from cenote_pipeline.errors import ConfigurationError, RefusedError
from cenote_pipeline.lake.files import exclusive, scan, write_file, write_frame
from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.names import check_name

FORMAT = 1


def check_format(lake: Path) -> None:
    """Refuse a lake that a later release wrote."""
    with suppress(FileNotFoundError, NotADirectoryError):
        found = json.loads((lake / "_state" / "format.json").read_text())["format"]
        if found > FORMAT:
            raise RefusedError(
                f"The lake {lake} has format {found}, and this release reads up to {FORMAT}. "
                "Upgrade cenote-pipeline; the lake was not touched."
            )


def create_state(lake: Path) -> Path:
    """The lake's private folder, made if need be. Only its owner may enter it."""
    check_format(lake)
    state = lake / "_state"
    state.mkdir(mode=0o700, parents=True, exist_ok=True)
    if state.stat().st_mode & 0o077:
        state.chmod(0o700)
    if not (state / "format.json").exists():
        identity = {"format": FORMAT, "id": str(uuid4())}
        write_file(state / "format.json", json.dumps(identity).encode())
    return state


def lake_id(lake: Path) -> str:
    """Random, and the same wherever the lake is moved or copied to."""
    return str(json.loads((create_state(lake) / "format.json").read_text())["id"])


def organizations_in(lake: Path) -> list[str]:
    """The organizations that have been run into this lake."""
    return sorted(path.name for path in (lake / "_state" / "organizations").glob("*/"))


@dataclass(frozen=True)
class OrganizationStore:
    """One organization's share of a lake. Nothing is read or written across partitions."""

    lake: Path
    organization: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "organization", check_name(self.organization))
        check_format(self.lake)

    @property
    def state(self) -> Path:
        return self.lake / "_state" / "organizations" / self.organization

    @property
    def scratch(self) -> Path:
        """Emptied whenever the lock is taken."""
        return self.state / "scratch"

    def table_folder(self, table: str) -> Path:
        return self.lake / table / f"organization={self.organization}"

    def versions(self) -> list[int]:
        """The versions that are kept, oldest first."""
        return sorted(int(path.stem) for path in (self.state / "versions").glob("*.json"))

    def manifest_path(self, version: int) -> Path:
        return self.state / "versions" / f"{version:08}.json"

    def manifest(self, version: int) -> Manifest:
        try:
            return msgspec.json.decode(self.manifest_path(version).read_bytes(), type=Manifest)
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
        write_file(self.manifest_path(manifest.version), data, self.scratch, is_commit=True)

    def part_path(self, name: str) -> Path:
        return self.state / "parts" / name

    def part_paths(self, manifest: Manifest | None, table: str) -> list[Path]:
        """Refuses a part that has been written to, as root can through its link in a table."""
        if manifest is None:
            return []
        paths = [self.part_path(name) for name in manifest.parts[table]]
        for path in (path for path in paths if path.name in manifest.sizes):
            with suppress(FileNotFoundError):  # A reader tries again where `gc` took it.
                if path.stat().st_size != manifest.sizes[path.name]:
                    raise RefusedError(
                        f"{path}, a part of the table {table}, has been altered or damaged. "
                        f"Restore that file from a back-up. Without one, move {self.state} out of "
                        f"the lake and run again: {self.organization} then starts anew, without "
                        "its versions, its consumers and the documents that have no file."
                    )
        return paths

    def part_sizes(self, manifest: Manifest) -> dict[str, int]:
        names = (name for names in manifest.parts.values() for name in names)
        return {name: self.part_path(name).stat().st_size for name in names}

    def new_part(self, table: str) -> Path:
        return self.part_path(f"{table}-{uuid4().hex}.parquet")

    def write_part(self, table: str, frame: pl.DataFrame) -> str:
        write_frame(path := self.new_part(table), frame, self.scratch)
        return path.name

    def scan(self, manifest: Manifest | None, table: str) -> pl.LazyFrame:
        """A table as it is in that version; without a version it is empty."""
        return scan(self.part_paths(manifest, table), table)

    @contextmanager
    def lock(self, on_wait: Callable[[str], object] = lambda _: None) -> Iterator[None]:
        """Be the only writer, waiting for another to end."""
        create_state(self.lake)
        self.refuse_twin()
        self.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        waiting = f"Another run is writing {self.organization}; waiting for it to end."
        with exclusive(self.state / "lock", lambda: on_wait(waiting)):
            shutil.rmtree(self.scratch, ignore_errors=True)
            self.scratch.mkdir()
            yield

    def refuse_twin(self) -> None:
        """On macOS and on network shares, names that differ only in case are one folder."""
        for other in organizations_in(self.lake):
            if other != self.organization and other.casefold() == self.organization.casefold():
                raise ConfigurationError(
                    f"The lake has an organization {other!r}, which differs from "
                    f"{self.organization!r} only in case. Use that name, or another."
                )
