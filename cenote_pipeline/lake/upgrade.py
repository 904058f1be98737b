"""The migration from format 1 to 2: checksums, and today's columns in the public tables.

Each step can be repeated, and readers can use the lake between any two. `format.json` says that the
upgrade is under way until its last step, so whichever writer comes next takes it up after a kill.
"""

import resource
from collections.abc import Callable
from contextlib import ExitStack, suppress

from msgspec.structs import replace

from cenote_pipeline.errors import DamageError
from cenote_pipeline.lake import consumers
from cenote_pipeline.lake.checksums import NO_CHECKSUM, checksum_in
from cenote_pipeline.lake.format_1 import sound_rows
from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.retention import drop_drafts
from cenote_pipeline.lake.rows import padded
from cenote_pipeline.lake.rows_by_text import pack_names
from cenote_pipeline.lake.schemas import SCHEMAS, TABLES
from cenote_pipeline.lake.storage import open_lake
from cenote_pipeline.lake.storage.interface import FORMAT
from cenote_pipeline.lake.storage.local import LocalLake
from cenote_pipeline.lake.storage.whole_tables import replace_table
from cenote_pipeline.lake.store import OrganizationStore, to_parquet
from cenote_pipeline.lake.verification import damaged_among, part_names, readable_manifests


def needs_upgrade(store: OrganizationStore) -> bool:
    """Also where one organization was restored from an older back-up."""
    if not open_lake(store.lake).is_current():
        return True
    with suppress(DamageError):
        return (live := store.live()) is not None and not checksum_in(live.parts["chunks"][0])
    return False


def upgrade_lake(store: OrganizationStore, notice: Callable[[str], object]) -> None:
    """Upgrade all organizations at once, if need be, since a glob reads across them."""
    if not isinstance(lake := open_lake(store.lake), LocalLake) or not needs_upgrade(store):
        return
    with lake.lock("upgrade"), ExitStack() as locks:
        if not needs_upgrade(store):
            return
        notice(f"Upgrading the lake {lake} to format {FORMAT}.")
        stores = [OrganizationStore(store.lake, name) for name in lake.organizations()]
        _allow_open_files(len(stores))
        for own in stores:
            locks.enter_context(own.lock(notice))
        lake.write_format(is_upgrading=True)
        live = {own: _add_checksums(own) for own in stores}
        for table in TABLES:
            parts = {
                own.organization: own.storage.fetch(_sound_parts(own, manifest, table))
                for own, manifest in live.items()
                if manifest and table in manifest.parts
            }
            replace_table(lake.path / table, parts, lake.state / "upgrade")
        for own in stores:
            drop_drafts(own)
        lake.write_format()


def _allow_open_files(more: int) -> None:
    """Each organization's lock is an open file, and macOS starts with a limit of 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft + more, hard))


def _add_checksums(store: OrganizationStore) -> Manifest | None:
    """Give the live version. What is damaged stays so, for `verify` and a rebuild to find."""
    for name in pack_names(store.storage, "texts") + pack_names(store.storage, "candidates"):
        if not checksum_in(name):
            _with_checksum(store, name)
            store.storage.collect([name])
    manifests, renamed = readable_manifests(store), {}
    live = manifests[-1] if manifests and manifests[-1].version == store.versions()[-1] else None
    sizes = {f"parts/{part}": size for m in manifests for part, size in m.sizes.items()}
    shown = part_names(live) if live else set()
    for manifest in manifests:
        for name in part_names(manifest):
            if not checksum_in(name) and name not in renamed:
                renamed[name] = _with_checksum(store, name, sizes.get(name), name in shown)
        parts = {
            table: [renamed.get(f"parts/{p}", p).removeprefix("parts/") for p in names]
            for table, names in manifest.parts.items()
        }
        store.commit(replace(manifest, parts=parts, sizes={}))
    with suppress(DamageError):
        consumers.seal(store)
    return store.live() if live else None


def _with_checksum(
    store: OrganizationStore, name: str, size: int | None = None, is_live: bool = False
) -> str:
    """Copy a file to its new name. An older version's missing columns are null as it is read."""
    stem, table = name.removesuffix(".parquet"), name.removeprefix("parts/").partition("-")[0]
    if (rows := sound_rows(store.storage.fetch([name])[0], size)) is None:
        # A checksum of the damaged bytes would vouch for them.
        with suppress(FileNotFoundError):
            store.storage.write(f"{stem}-{NO_CHECKSUM}.parquet", store.storage.read(name))
        return f"{stem}-{NO_CHECKSUM}.parquet"
    if is_live and rows.columns != SCHEMAS[table].names():
        return store.write_once(stem, to_parquet(padded(rows, table)))
    return store.write_once(stem, memoryview(store.storage.read(name)))


def _sound_parts(store: OrganizationStore, live: Manifest, table: str) -> list[str]:
    names = store.part_names(live, table)
    damaged = damaged_among(store, names)
    return [name for name in names if name not in damaged]
