"""The one migration, from any earlier format to today's.

It gives the public tables the columns of `schemas.py`, so a new column needs no step of its own.
Private tables and older versions stay as they are, since reading fills in a column that they lack.

Each step can be repeated. `format.json` says that the upgrade is under way until the last step, so
whoever comes next takes it up after a kill.
"""

import errno
import resource
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import Any

import msgspec
import polars as pl

from cenote_pipeline.errors import DamageError, RefusedError
from cenote_pipeline.lake import format_1
from cenote_pipeline.lake.checksums import name_for, seal_holds, sealed_json, sealed_parquet
from cenote_pipeline.lake.manifest import manifest_names, versions_among
from cenote_pipeline.lake.parquet import to_parquet
from cenote_pipeline.lake.rows import padded
from cenote_pipeline.lake.schemas import FORMAT, SCHEMAS, TABLES
from cenote_pipeline.lake.storage.interface import RUNS, LakeStorage, Storage
from cenote_pipeline.lake.storage.local import LocalLake
from cenote_pipeline.lake.storage.whole_tables import replace_table

Notice = Callable[[str], object]
_READ_AS_IT_IS = 2
"""The earliest format that can be read without the migration."""


def upgrade_to_read(lake: LakeStorage, organization: str) -> None:
    """Only where nothing else will do, since a reader may have no right to write."""
    if isinstance(lake, LocalLake) and _is_before(_READ_AS_IT_IS, lake, organization):
        upgrade(lake, organization, lambda _: None)


def upgrade(lake: LakeStorage, organization: str, notice: Notice) -> None:
    """Upgrade all organizations, if need be, since a table is read across them."""
    if not _is_before(FORMAT, lake, organization):
        return
    try:
        with lake.lock("upgrade"):
            if _is_before(FORMAT, lake, organization):
                notice(f"Upgrading the lake {lake} to format {FORMAT}.")
                if isinstance(lake, LocalLake):
                    _upgrade_folder(lake, notice)
                else:
                    _upgrade_bucket(lake, notice)
                lake.write_format()
    except OSError as error:
        if error.errno not in (errno.EROFS, errno.EACCES, errno.EPERM):
            raise
        raise RefusedError(
            f"The lake {lake} is of an earlier release and must be upgraded, but {error.filename} "
            "cannot be written. Allow that once, or work on a copy of the lake."
        ) from None


def _is_before(number: int, lake: LakeStorage, organization: str) -> bool:
    """In a folder, one organization may have been restored from an older back-up."""
    if lake.is_before(number):
        return True
    if not isinstance(lake, LocalLake):
        return False
    storage = lake.organization(organization)
    versions = versions_among(storage.names("versions", ".json"))
    live = _manifest(storage, versions[-1]) if versions else None
    return live is not None and live["format"] < number


def _upgrade_folder(lake: LocalLake, notice: Notice) -> None:
    """Each table is replaced whole, since a glob fails on parts with different columns."""
    storages = {name: lake.organization(name) for name in lake.organizations()}
    _allow_open_files(len(storages))
    with ExitStack() as leases:
        for name in storages:
            leases.enter_context(_lease(storages[name], name, notice))
        lake.write_format(is_upgrading=True)
        shown = {name: _upgrade_versions(storage) for name, storage in storages.items()}
        for table in TABLES:
            parts = {
                name: storages[name].fetch(_sound(storages[name], tables[table]))
                for name, tables in shown.items()
                if table in tables
            }
            replace_table(lake.path / table, parts, lake.state / "upgrade")


def _upgrade_bucket(lake: LakeStorage, notice: Notice) -> None:
    """One organization at a time: Delta reads as null a column that the others' files lack."""
    lake.write_format(is_upgrading=True)
    for name in lake.organizations():
        storage = lake.organization(name)
        with suppress(DamageError), _lease(storage, name, notice):  # Damage stops no other.
            shown = _upgrade_versions(storage)
            if data := storage.read_sealed(RUNS):
                storage.commit(RUNS, sealed_parquet(padded(pl.read_parquet(data), "statistics")))
                shown["statistics"] = [RUNS]
            storage.publish(shown)


def _lease(storage: Storage, name: str, notice: Notice) -> AbstractContextManager[None]:
    return storage.lease(lambda: notice(f"Waiting for the run that is writing {name}."))


def _allow_open_files(more: int) -> None:
    """Each organization's lock is an open file, and macOS starts with a limit of 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft + more, hard))


def _upgrade_versions(storage: Storage) -> dict[str, list[str]]:
    """Give the parts that each public table is to show."""
    found = [_manifest(storage, v) for v in versions_among(storage.names("versions", ".json"))]
    manifests, live = list(filter(None, found)), found[-1] if found else None
    _rename_parts(manifests, format_1.add_checksums(storage, manifests))
    tables = [table for table in TABLES if live and table in live["parts"]]
    for table in tables:
        _rename_parts(manifests, _with_todays_columns(storage, manifests[-1], table))
    for manifest in manifests:
        for name in manifest_names(manifest["version"]):
            storage.commit(name, sealed_json(manifest | {"format": FORMAT}))
    if all(found):  # A damaged manifest may list any part.
        needed = {name for m in manifests for table in m["parts"] for name in _names(m, table)}
        storage.collect(set(storage.names("parts")) - needed)
    shown = ["changes"] if live and live.get("purged") else tables
    return {table: _names(manifests[-1], table) for table in shown}


def _manifest(storage: Storage, version: int) -> dict[str, Any] | None:
    """With all its fields, whether today's release knows them or not. None if it is damaged."""
    name, copy = manifest_names(version)
    for file in (name, copy):
        with suppress(FileNotFoundError):
            if seal_holds(data := storage.read(file)):
                fields = msgspec.json.decode(data, type=dict[str, Any])
                del fields["checksum"]
                return {"format": 2} | fields  # The number came with format 3.
            if file == name and (fields_of_1 := format_1.unsealed_manifest(data, version)):
                return fields_of_1
    return None


def _names(manifest: dict[str, Any], table: str) -> list[str]:
    return [f"parts/{part}" for part in manifest["parts"][table]]


def _rename_parts(manifests: list[dict[str, Any]], renamed: dict[str, str]) -> None:
    for manifest in manifests:
        for table in manifest["parts"]:
            names = (renamed.get(name, name) for name in _names(manifest, table))
            manifest["parts"][table] = [name.removeprefix("parts/") for name in names]


def _with_todays_columns(storage: Storage, live: dict[str, Any], table: str) -> dict[str, str]:
    """Write anew the table's parts that lack a column; give their new names."""
    renamed = {}
    for name in _sound(storage, _names(live, table)):
        if list(pl.read_parquet_schema(data := storage.read(name))) != SCHEMAS[table].names():
            wider = to_parquet(padded(pl.read_parquet(data), table))
            renamed[name] = name_for(name.rpartition("-")[0], wider)
            storage.write(renamed[name], wider)
    return renamed


def _sound(storage: Storage, names: list[str]) -> list[str]:
    """A damaged part stays as it is, for `verify` and a rebuild to find."""
    return [name for name in names if storage.is_sound(name)]
