"""The temporary folder that holds this process's copies of objects."""

import atexit
import fcntl
import os
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from uuid import uuid4

_PREFIX = "cenote-lake-"


def downloads_folder() -> Path:
    """Only its owner may enter it. It goes at exit, or after a kill with the next one made."""
    return _make(os.getpid())


@cache
def _make(process: int) -> Path:
    for other in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # It is in use, or another user's.
            descriptor = _lock(other)
            shutil.rmtree(other, ignore_errors=True)
            os.close(descriptor)
    # It gets the name that others look for only once it is locked.
    new = Path(tempfile.mkdtemp(prefix="cenote-new-"))
    _lock(new)
    folder = new.rename(new.with_name(new.name.replace("cenote-new-", _PREFIX)))
    atexit.register(_remove, folder, process)
    return folder


def _remove(folder: Path, process: int) -> None:
    if process == os.getpid():  # A fork must leave its parent's.
        shutil.rmtree(folder, ignore_errors=True)


def _lock(folder: Path) -> int:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def keep(path: Path, data: bytes | memoryview) -> None:
    """Other threads see the whole file or none. A copy need not survive a power cut."""
    path.parent.mkdir(parents=True, exist_ok=True)
    (temporary := path.with_name(uuid4().hex)).write_bytes(data)
    temporary.replace(path)
