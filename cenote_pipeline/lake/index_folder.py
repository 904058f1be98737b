"""Where an organization's search index lies on this machine, and when it has to go.

An index keeps a deleted text's words until tantivy happens to merge. So it is erased whole, by a
purge, and by `gc` with the version that it was first made from.
"""

import os
import shutil
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path

from cenote_pipeline.lake.location import Location
from cenote_pipeline.lake.schemas import FORMAT
from cenote_pipeline.lake.storage import open_lake
from cenote_pipeline.lake.storage.files import exclusive


def may_keep_index(lake: Location) -> bool:
    """Not where a purge would miss it: one by an earlier release, or by another user."""
    storage = open_lake(lake)
    return not storage.is_before(FORMAT) and storage.private_folder().stat().st_uid == os.geteuid()


@contextmanager
def locked_index(lake: Location, organization: str) -> Iterator[Path]:
    """The folder for its indexes, each of which is named by the number of its first version."""
    (folder := _folder(lake, organization)).mkdir(mode=0o700, parents=True, exist_ok=True)
    with exclusive(folder / "lock"):
        yield folder


def erase_index(lake: Location, organization: str, unless_from: Container[int] = ()) -> None:
    if _folder(lake, organization).exists():
        with locked_index(lake, organization) as folder:
            for index in folder.glob("[0-9]*/"):
                if not index.name.isdigit() or int(index.name) not in unless_from:
                    shutil.rmtree(index)


def _folder(lake: Location, organization: str) -> Path:
    return open_lake(lake).private_folder() / "search" / organization
