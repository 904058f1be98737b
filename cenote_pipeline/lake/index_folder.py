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
from cenote_pipeline.lake.storage import open_lake
from cenote_pipeline.lake.storage.files import exclusive


@contextmanager
def locked_index(lake: Location, organization: str, is_erasing: bool = False) -> Iterator[Path]:
    """The folder for its indexes, each of which is named by the number of its first version."""
    if open_lake(lake).private_folder().stat().st_uid != os.geteuid() and not is_erasing:
        raise PermissionError("The lake's owner could not erase another user's index.")
    (folder := _folder(lake, organization)).mkdir(mode=0o700, parents=True, exist_ok=True)
    with exclusive(folder / "lock"):
        yield folder


def erase_index(lake: Location, organization: str, unless_from: Container[int] = ()) -> None:
    if _folder(lake, organization).exists():
        with locked_index(lake, organization, is_erasing=True) as folder:
            for index in folder.glob("[0-9]*/"):
                if not index.name.isdigit() or int(index.name) not in unless_from:
                    shutil.rmtree(index)


def _folder(lake: Location, organization: str) -> Path:
    return open_lake(lake).private_folder() / "search" / organization
