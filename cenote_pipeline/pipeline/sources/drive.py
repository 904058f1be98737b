"""What the pipeline asks of a source, and how a local folder answers."""

import os
import time
from typing import Protocol

from cenote_pipeline.errors import ReadError
from cenote_pipeline.pipeline.sources.entry import Entry
from cenote_pipeline.pipeline.sources.remote import RemoteDrive
from cenote_pipeline.project.model import Source

_CLOCK_STEP_NS = 2_000_000_000
"""Some file systems keep time so coarsely that two writes this close can share a signature."""


class Drive(Protocol):
    """Paths are relative, with `/`; a folder's ends in `/`. A failure raises `OSError`."""

    def entries(self, folder: str) -> list[Entry]:
        """All that is in the folder, or an error: never a part of it."""
        ...

    def read(self, path: str) -> bytes: ...


def open_drive(source: Source) -> Drive:
    return RemoteDrive(source) if source.is_remote else LocalDrive(source.location)


class LocalDrive:
    def __init__(self, root: str) -> None:
        self._root = os.path.join(root, "")

    def entries(self, folder: str) -> list[Entry]:
        settled = time.time_ns() - _CLOCK_STEP_NS
        with os.scandir(self._root + folder) as found:
            entries = [self._entry(entry, settled) for entry in found]
        return [entry for entry in entries if entry]

    def read(self, path: str) -> bytes:
        for _ in range(3):
            with open(self._root + path, "rb", buffering=0) as file:
                before, data = os.fstat(file.fileno()), file.readall()
                if _signature(before) == _signature(os.fstat(file.fileno())):
                    return data
        raise ReadError("changing", "The file kept changing while it was read. Run again later.")

    def _entry(self, entry: os.DirEntry[str], settled: int) -> Entry | None:
        if entry.is_symlink():
            target = os.path.realpath(entry.path)
            if not target.startswith(self._root) or not os.path.isfile(target):
                return Entry(entry.name, "link")
        if entry.is_dir():
            return Entry(entry.name, "folder")
        if not entry.is_file():
            return Entry(entry.name, "special")
        try:
            stat = entry.stat()
        except FileNotFoundError:
            return None
        return Entry(entry.name, "file", stat.st_size, _signature(stat), stat.st_ctime_ns < settled)


def _signature(stat: os.stat_result) -> str:
    # The change time catches an edit that puts the modification time back, as `cp -p` does.
    return f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"
