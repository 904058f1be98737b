"""The table folders that users glob: links to the parts of the live version."""

import os
import shutil
from pathlib import Path
from uuid import uuid4

from cenote_pipeline.lake.checksums import sealed_parquet
from cenote_pipeline.lake.schemas import frame_of
from cenote_pipeline.lake.storage.files import link, swap_folders, write_file

_PLACEHOLDER = "organization=_"
"""Holds a part with no rows while a table has no organization. No name can begin with `_`."""


def make_table(table: Path) -> None:
    """Only the owner may enter a new one. Its mode alone decides who reads the table."""
    table.mkdir(mode=0o700, exist_ok=True)


def link_table(folder: Path, parts: list[Path], scratch: Path) -> None:
    """Without parts, the folder only gets a file with no rows if it has none."""
    make_table(folder.parent)
    if parts:
        _link_parts(folder, parts, scratch)
    elif not any(folder.glob("[!.]*.parquet")):
        write_empty(folder, scratch)
    shutil.rmtree(folder.with_name(_PLACEHOLDER), ignore_errors=True)


def _link_parts(folder: Path, parts: list[Path], scratch: Path) -> None:
    wanted = {f"part-{number:05}.parquet": part for number, part in enumerate(parts)}
    present = {path.name for path in folder.glob("[!.]*.parquet")}
    only_grows = folder.parent.name == "changes" and present and present <= set(wanted)
    if present == set(wanted) or only_grows:
        for name, part in wanted.items():
            if not _is_same(part, folder / name):
                link(part, temporary := scratch / uuid4().hex)
                os.replace(temporary, folder / name)
        return
    # With another number of parts documents move between them, so all must change at once.
    (staging := scratch / uuid4().hex).mkdir()
    for name, part in wanted.items():
        link(part, staging / name)
    swap_folders(staging, folder)


def _is_same(part: Path, linked: Path) -> bool:
    if not linked.exists():
        return False
    ours, theirs = part.stat(), linked.stat()
    return (ours.st_size, ours.st_mtime_ns) == (theirs.st_size, theirs.st_mtime_ns)


def write_empty(folder: Path, scratch: Path | None = None) -> None:
    no_rows = sealed_parquet(frame_of([], folder.parent.name))
    write_file(folder / "part-00000.parquet", no_rows, scratch)


def remove_table(folder: Path, scratch: Path) -> None:
    if folder.exists():
        if not any(other != folder for other in folder.parent.glob("organization=*")):
            write_empty(folder.with_name(_PLACEHOLDER), scratch)
        os.replace(folder, gone := scratch / uuid4().hex)
        shutil.rmtree(gone)
