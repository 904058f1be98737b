"""The table folders that users glob: links to the parts of the live version."""

import os
import shutil
from pathlib import Path
from uuid import uuid4

from cenote_pipeline.lake.files import link, swap_folders, write_frame
from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.schemas import TABLES, frame_of
from cenote_pipeline.lake.store import OrganizationStore

_PLACEHOLDER = "organization=_"
"""Holds a part with no rows while a table has no organization. No name can begin with `_`."""


def link_tables(store: OrganizationStore, manifest: Manifest | None) -> None:
    """Bring the table folders in line with a version. Repeating it after a crash repairs them."""
    for table in TABLES:
        folder = store.table_folder(table)
        if manifest and manifest.purged and table != "changes":
            _remove(store, folder)
        else:
            if manifest and table in manifest.parts:
                _link_parts(store, folder, store.part_paths(manifest, table))
            elif not any(folder.glob("*.parquet")):
                _write_empty(store, folder)
            shutil.rmtree(folder.with_name(_PLACEHOLDER), ignore_errors=True)


def _link_parts(store: OrganizationStore, folder: Path, parts: list[Path]) -> None:
    wanted = {f"part-{number:05}.parquet": part for number, part in enumerate(parts)}
    present = {path.name for path in folder.glob("*.parquet")}
    only_grows = folder.parent.name == "changes" and present and present <= set(wanted)
    if present == set(wanted) or only_grows:
        for name, part in wanted.items():
            if not _is_same(part, folder / name):
                link(part, temporary := store.scratch / uuid4().hex)
                os.replace(temporary, folder / name)
        return
    # With another number of parts documents move between them, so all must change at once.
    (staging := store.scratch / uuid4().hex).mkdir()
    for name, part in wanted.items():
        link(part, staging / name)
    folder.parent.mkdir(exist_ok=True)
    swap_folders(staging, folder)


def _is_same(part: Path, linked: Path) -> bool:
    if not linked.exists():
        return False
    ours, theirs = part.stat(), linked.stat()
    return (ours.st_size, ours.st_mtime_ns) == (theirs.st_size, theirs.st_mtime_ns)


def _write_empty(store: OrganizationStore, folder: Path) -> None:
    write_frame(folder / "part-00000.parquet", frame_of([], folder.parent.name), store.scratch)


def _remove(store: OrganizationStore, folder: Path) -> None:
    if folder.exists():
        if not any(other != folder for other in folder.parent.glob("organization=*")):
            _write_empty(store, folder.with_name(_PLACEHOLDER))
        os.replace(folder, gone := store.scratch / uuid4().hex)
        shutil.rmtree(gone)
