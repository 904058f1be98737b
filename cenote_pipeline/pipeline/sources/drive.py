"""One interface to a local folder and to an fsspec URL."""

import os
import time
from typing import Literal, NamedTuple, Protocol

from cenote_pipeline.errors import ConfigurationError, ReadError
from cenote_pipeline.project.model import Source

_CLOCK_STEP_NS = 2_000_000_000
"""Some file systems keep time so coarsely that two writes this close can share a signature."""


class Entry(NamedTuple):
    name: str
    kind: Literal["file", "folder", "link", "special"]
    """A `link` is one that is not followed."""
    size: int = 0
    signature: str = ""
    """Changes when the bytes do."""
    is_settled: bool = True
    """False while a further write might leave the signature as it is."""


class Drive(Protocol):
    """Paths are relative, with `/`; a folder's ends in `/`. A failure raises `OSError`."""

    def entries(self, folder: str) -> list[Entry]:
        """All that is in the folder, or an error: never a part of it."""
        ...

    def read(self, path: str) -> bytes: ...


def open_drive(source: Source) -> Drive:
    return RemoteDrive(source.location) if source.is_remote else LocalDrive(source.location)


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


class RemoteDrive:
    """Credentials stay with the back end, which reads them from its environment."""

    def __init__(self, url: str) -> None:
        import fsspec

        try:
            self._system, root = fsspec.url_to_fs(url, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            advice = (
                'Install it: pip install "cenote-pipeline[s3]".' if url.startswith("s3") else ""
            )
            raise ConfigurationError(f"{url} cannot be opened: {error}. {advice}") from None
        self._root = root.rstrip("/") + "/"

    def entries(self, folder: str) -> list[Entry]:
        own = (self._root + folder).rstrip("/")
        try:
            listing = self._system.ls(own + "/", detail=True)
        except Exception as error:
            raise _without_details(error) from None
        entries = []
        for info in listing:
            # Consoles write an empty object for each folder, which comes back in its listing.
            if name := info["name"].rstrip("/").removeprefix(own).removeprefix("/"):
                if info["type"] == "directory":
                    entries.append(Entry(name, "folder"))
                else:
                    marks = [str(info[key]) for key in _VERSION_KEYS if info.get(key)]
                    signature = ":".join([str(info["size"]), *marks[:1]])
                    entries.append(Entry(name, "file", info["size"], signature, bool(marks)))
        return entries

    def read(self, path: str) -> bytes:
        try:
            return bytes(self._system.cat_file(self._root + path))
        except Exception as error:
            raise _without_details(error) from None


_VERSION_KEYS = ("ETag", "etag", "generation", "mtime", "LastModified", "last_modified", "created")


def _without_details(error: Exception) -> OSError:
    """A back end's message may quote a key or a signed URL, so only the error's type is kept."""
    return OSError(0, f"The storage answered with {type(error).__name__}")
