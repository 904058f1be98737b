"""What the pipeline asks of a source, and how a local folder answers."""

import os
import time
from operator import attrgetter
from typing import Protocol

from cenote_pipeline.errors import ReadError
from cenote_pipeline.project.model import Source
from cenote_pipeline.sources.entry import Entry
from cenote_pipeline.sources.remote import RemoteDrive

_CLOCK_STEP_NS = 2_000_000_000
"""Some file systems keep time so coarsely that two writes this close can share a signature."""
_marks = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns")
"""The change time catches an edit that puts the modification time back, as `cp -p` does."""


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
        # By a descriptor, the system does not look up the whole path again for each file.
        descriptor = os.open(self._root + folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            with os.scandir(descriptor) as found:
                entries = [self._entry(folder, entry, settled) for entry in found]
        finally:
            os.close(descriptor)
        return [entry for entry in entries if entry]

    def read(self, path: str) -> bytes:
        for _ in range(3):
            with open(self._root + path, "rb", buffering=0) as file:
                before, data = os.fstat(file.fileno()), file.readall()
                if _marks(before) == _marks(os.fstat(file.fileno())):
                    return data
        raise ReadError("changing", "The file kept changing while it was read. Run again later.")

    def _entry(self, folder: str, entry: os.DirEntry[str], settled: int) -> Entry | None:
        if entry.is_symlink():
            target = os.path.realpath(self._root + folder + entry.name)
            if not target.startswith(self._root) or not os.path.isfile(target):
                return Entry(entry.name, "link")
        if not entry.is_file():
            return Entry(entry.name, "folder" if entry.is_dir() else "special")
        try:
            size, modified, changed = _marks(entry.stat())
        except FileNotFoundError:
            return None
        return Entry(entry.name, "file", size, f"{size}:{modified}:{changed}", changed < settled)
