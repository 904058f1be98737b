"""Replacing a table's folder for all organizations in one step, as a change of columns needs."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from cenote_pipeline.lake.checksums import seal_holds, sealed_parquet
from cenote_pipeline.lake.parquet import read_untrusted
from cenote_pipeline.lake.rows import padded
from cenote_pipeline.lake.storage.files import flush, link, swap_folders, write_file
from cenote_pipeline.lake.storage.table_folders import write_empty


def replace_table(table: Path, parts: dict[str, list[Path]], scratch: Path) -> None:
    """An organization gets its `parts`, or else the rows that it shows, with today's columns."""
    staging, table = scratch / table.name, table.resolve()
    if (aside := staging.with_suffix(".old")).exists() and not table.exists():
        os.replace(aside, table)  # A kill came between the two renames that stand in for a swap.
    if not table.exists():
        return
    for left in (staging, aside):
        shutil.rmtree(left, ignore_errors=True)
    staging.mkdir(parents=True)
    for old in table.iterdir():
        new = staging / old.name
        if not old.is_dir():
            shutil.copy2(old, new, follow_symlinks=False)
        elif not old.name.startswith("organization="):
            shutil.copytree(old, new, symlinks=True)
        else:
            new.mkdir()
            _fill(new, old, parts.get(old.name.removeprefix("organization=")))
            _finish(new, old)
    _finish(staging, table)
    swap_folders(staging, table)
    flush(table.parent, is_commit=True)


def _fill(new: Path, old: Path, parts: list[Path] | None) -> None:
    table = new.parent.name
    for number, part in enumerate(parts or ()):
        link(part, new / f"part-{number:05}.parquet")
    for file in old.glob("part-*.parquet") if parts is None else ():
        data = file.read_bytes()
        if seal_holds(data) is not False and (rows := read_untrusted(file)) is not None:
            data = sealed_parquet(padded(rows, table))
        write_file(new / file.name, data)
    if not any(new.iterdir()):
        write_empty(new)


def _finish(new: Path, old: Path) -> None:
    """The owner and the mode of these folders say who may read the chunks, so they are kept."""
    with suppress(OSError):
        os.chown(new, old.stat().st_uid if os.geteuid() == 0 else -1, old.stat().st_gid)
    with suppress(OSError):  # Some network shares have no modes.
        shutil.copystat(old, new)
    flush(new)
