"""Writes that survive a crash: a file appears whole under its name, or not at all."""

import ctypes
import fcntl
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4


def write_file(
    path: Path, data: bytes | memoryview, scratch: Path | None = None, is_commit: bool = False
) -> None:
    """Write under a temporary name, in `scratch` or beside `path`, then rename."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = (scratch or path.parent) / f"{uuid4().hex}.tmp"
    try:
        with temporary.open("wb") as file:
            file.write(data)
            file.flush()
            _sync(file.fileno(), is_commit)
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)
    flush(path.parent, is_commit)


@contextmanager
def exclusive(path: Path, on_wait: Callable[[], object] = lambda: None) -> Iterator[None]:
    """Hold a lock on the file, waiting for it if need be. The lock dies with its process."""
    with path.open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            on_wait()
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def is_locked(path: Path) -> bool:
    with suppress(FileNotFoundError), path.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def flush(path: Path, is_commit: bool = False) -> None:
    """Make a file's bytes, or a folder's names, survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        _sync(descriptor, is_commit)
    finally:
        os.close(descriptor)


def _sync(descriptor: int, is_commit: bool) -> None:
    """On macOS `fsync` stops at the drive's cache. Emptying that is slow, so only commits do."""
    if is_commit and (full := getattr(fcntl, "F_FULLFSYNC", None)):
        with suppress(OSError):  # Network shares lack it.
            fcntl.fcntl(descriptor, full)
            return
    os.fsync(descriptor)


def link(source: Path, target: Path) -> None:
    """A hard link, or a copy on a file system that has none.

    Both are read-only, since a write through the link would alter the source.
    """
    with suppress(OSError):  # Some network shares have no modes.
        source.chmod(source.stat().st_mode & 0o444)
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
        flush(target)


def swap_folders(new: Path, live: Path) -> None:
    """Put `new` in the place of `live`, in one step where the system can, and drop the old one."""
    if not live.exists():
        os.replace(new, live)
    elif _exchange(new, live):
        shutil.rmtree(new)
    else:
        os.replace(live, old := new.with_suffix(".old"))
        os.replace(new, live)
        shutil.rmtree(old)


def _exchange(one: Path, other: Path) -> bool:
    libc, paths, exchange, cwd = ctypes.CDLL(None), (bytes(one), bytes(other)), 2, -100
    if sys.platform == "darwin":
        return bool(libc.renamex_np(*paths, exchange) == 0)
    rename = getattr(libc, "renameat2", None)
    return rename is not None and rename(cwd, paths[0], cwd, paths[1], exchange) == 0
