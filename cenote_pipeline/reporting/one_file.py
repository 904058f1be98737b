"""The pipeline's walk, for one file on this machine and on the way to one document in it."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from cenote_pipeline.lake.schemas import frame_of
from cenote_pipeline.pipeline.expansion.feeding import Feeder, Sequel, Work
from cenote_pipeline.pipeline.expansion.last_members import LastMembers
from cenote_pipeline.pipeline.expansion.readings import Key, Readings
from cenote_pipeline.pipeline.expansion.walk import Expansion
from cenote_pipeline.pipeline.resources import Workers
from cenote_pipeline.project.model import Organization, Source
from cenote_pipeline.sources.items import INSIDE, Item, Scope
from cenote_pipeline.sources.listing import Listing


class Way(NamedTuple):
    items: list[Item]
    """The file, and the members of each container on the way."""
    rows: list[dict[str, Any]]
    """What was read, as rows of `texts`."""
    contents: dict[str | None, bytes]
    """The bytes of the documents on the way, by their hashes."""


class _Keeper(Feeder):
    def __init__(self, readings: Readings, workers: Workers) -> None:
        super().__init__(readings, workers)
        self.contents: dict[str | None, bytes] = {}
        self.unread: str | None = None

    def send(self, key: Key, data: bytes, sequel: Sequel) -> Work:
        self.contents[key[0]] = data
        if key[0] != self.unread:
            yield from super().send(key, data, sequel)


def listing_of(file: Path, organization: Organization, source: str, path: str) -> Listing:
    """The file as if it lay at that path of that source, which is what patterns and `records` see.

    Whoever names a file wants to see it, whatever would keep it out of the lake.
    """
    sources = tuple(Source(str(file.parent), own.name) for own in organization.sources)
    listing = Listing(replace(organization, include=(), require_acl=False, sources=sources), 0)
    facts: dict[str, Any] = {"size": file.stat().st_size, "location": file.name}
    listing.items.append(listing.rules(source).file(path, Scope(), **facts))
    return listing


def walk_to(wanted: str, listing: Listing, workers: Workers, reads_it: bool = True) -> Way:
    """Read the containers around that `source_path`, and get at its own bytes."""
    readings = Readings(frame_of([], "texts"), frame_of([], "texts").lazy())
    last, keeper = LastMembers(frame_of([], "catalogue")), _Keeper(readings, workers)

    def is_wanted(item: Item) -> bool:
        if item.source_path == wanted and not reads_it:
            keeper.unread = item.file_hash
        return leads_to(wanted, item)

    with TemporaryDirectory() as scratch:
        expansion = Expansion(listing, readings, workers, Path(scratch), last, is_wanted=is_wanted)
        expansion.feeder = keeper
        for _ in keeper.run(expansion.walk(listing.items)):
            pass
    return Way(expansion.found(), readings.unsaved, keeper.contents)


def leads_to(wanted: str, item: Item) -> bool:
    return (wanted + INSIDE).startswith(item.source_path + INSIDE)
