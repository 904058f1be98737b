"""Copying a lake, from either kind of storage to either."""

from collections.abc import Callable
from contextlib import suppress

from cenote_pipeline.errors import RefusedError
from cenote_pipeline.lake.checksums import checksum_in
from cenote_pipeline.lake.location import Location
from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.retention import finish_erasing
from cenote_pipeline.lake.storage import open_lake
from cenote_pipeline.lake.storage.interface import RUNS, Storage
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.lake.vectors import SERVED, serve

_BULK = ("parts", "texts", "candidates", "vectors")


def adopt_identity(source: Location, target: Location) -> None:
    """The copy is the same lake to a SQL mirror, which therefore goes on with it."""
    own = open_lake(source).identity()
    (lake := open_lake(target)).create(own)
    if lake.identity() != own:
        raise RefusedError(f"{target} holds another lake. Name a place that holds none.")


def copy_organization(
    source: OrganizationStore, target: OrganizationStore, on_wait: Callable[[str], object]
) -> Manifest | None:
    """Copy what the target lacks, so that a repeat finishes an interrupted copy."""
    with source.lock(on_wait), target.lock(on_wait):
        live, held = source.live(), target.live()
        if held and (not live or held.created_at != live.created_at):
            raise RefusedError(
                f"{target.lake} already has {target.organization}, at another version than "
                f"{source.lake}. Copy to a place that does not have it."
            )
        if live and live.erasing is not None:  # What a killed purge left must not be copied.
            serve(source, live)
            source.publish(live)
            live = finish_erasing(source, live)
        _copy_files(source.storage, target.storage, is_resumed=held is not None)
        with suppress(FileNotFoundError):
            consumers = source.storage.read("consumers.json")
            target.storage.amend("consumers.json", lambda own: own or consumers)
        target.publish(live)
        serve(target, live)
    return live


def _copy_files(source: Storage, target: Storage, is_resumed: bool) -> None:
    """The live version's manifest comes after all that it needs, and before the older ones."""

    def lacking(folder: str, suffix: str = ".parquet") -> list[str]:
        return sorted(set(source.names(folder, suffix)) - set(target.names(folder, suffix)))

    if not is_resumed:
        for folder in _BULK:  # An interrupted copy may have left text that was purged since.
            target.collect(set(target.names(folder)) - set(source.names(folder)))
        for name in (RUNS, SERVED, "hashes.parquet", "listing.txt"):
            with suppress(FileNotFoundError):
                target.write(name, source.read(name))
    # A file without a checksum is another program's, such as a conflicted copy.
    names = [name for folder in _BULK for name in lacking(folder) if checksum_in(name)]
    for name, path in zip(names, source.checked(names), strict=True):
        target.write(name, path.read_bytes())
    logs = lacking("logs", ".jsonl")
    for name, path in zip(logs, source.fetch(logs), strict=True):
        target.write(name, path.read_bytes())
    for name in reversed(lacking("versions", ".json")):
        target.commit(name, source.read(name))
