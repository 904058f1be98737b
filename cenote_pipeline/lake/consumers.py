"""The named readers of the embedding queue, and which versions each of them may hold."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from cenote_pipeline.errors import ConfigurationError
from cenote_pipeline.lake.files import exclusive, write_file
from cenote_pipeline.lake.names import check_name
from cenote_pipeline.lake.pending import PendingChanges
from cenote_pipeline.lake.queries import live_version
from cenote_pipeline.lake.store import OrganizationStore


class _Consumer(msgspec.Struct):
    acknowledged: int = 0
    offered: set[int] = set()
    """Versions that it was given since. It may have applied any part of them and then crashed."""
    before_reset: set[int] = set()
    """Versions whose rows it may still hold, so that a reset loses no deletion."""


def acknowledged(store: OrganizationStore) -> dict[str, int]:
    """The version that each consumer has acknowledged; 0 for one that is new or reset."""
    return {name: consumer.acknowledged for name, consumer in sorted(_load(store).items())}


def offer(store: OrganizationStore, name: str) -> PendingChanges:
    """What brings the consumer to the live version, wherever an earlier attempt stopped."""
    with _amending(store) as consumers:
        consumer = consumers.setdefault(check_name(name, "a consumer"), _Consumer())
        live = live_version(store)
        if live and live.version != consumer.acknowledged:
            consumer.offered.add(live.version)
    held = {consumer.acknowledged, *consumer.offered, *consumer.before_reset}
    return PendingChanges(store, live, held)


def acknowledge(store: OrganizationStore, name: str, version: int) -> None:
    """Record that the consumer has applied all of that version."""
    with _amending(store) as consumers:
        name = check_name(name, "a consumer")
        consumer = consumers.get(name, _Consumer())
        if version == consumer.acknowledged:
            return
        if version not in consumer.offered:
            raise ConfigurationError(
                f"{name} cannot acknowledge version {version} of {store.organization}: it has "
                "not read that version since it was last acknowledged or reset. Read the changes, "
                "and acknowledge the version that comes with them."
            )
        consumers[name] = _Consumer(version, {v for v in consumer.offered if v > version})


def reset(store: OrganizationStore, name: str) -> None:
    """Have the consumer get every chunk again, as one that needs embedding."""
    with _amending(store) as consumers:
        if old := consumers.get(name := check_name(name, "a consumer")):
            held = {old.acknowledged, *old.offered, *old.before_reset}
            consumers[name] = _Consumer(before_reset=held)


def forget(store: OrganizationStore, name: str) -> None:
    with _amending(store) as consumers:
        consumers.pop(check_name(name, "a consumer"), None)


def _path(store: OrganizationStore) -> Path:
    return store.state / "consumers.json"


def _load(store: OrganizationStore) -> dict[str, _Consumer]:
    try:
        return msgspec.json.decode(_path(store).read_bytes(), type=dict[str, _Consumer])
    except FileNotFoundError:
        return {}


@contextmanager
def _amending(store: OrganizationStore) -> Iterator[dict[str, _Consumer]]:
    """Under a lock of its own, so that no consumer waits for a run."""
    if not store.state.exists():
        yield {}  # Writing here would make an organization out of a typing mistake.
        return
    with exclusive(store.state / "consumers.lock"):
        consumers = _load(store)
        yield consumers
        if consumers != _load(store):
            write_file(_path(store), msgspec.json.encode(consumers, order="sorted"))
