"""The named readers of the embedding queue, and which versions each of them may hold."""

from collections.abc import Callable
from contextlib import suppress

import msgspec

from cenote_pipeline.errors import ConfigurationError
from cenote_pipeline.lake.names import check_name
from cenote_pipeline.lake.pending import PendingChanges
from cenote_pipeline.lake.queries import live_version
from cenote_pipeline.lake.store import OrganizationStore

_FILE = "consumers.json"


class _Consumer(msgspec.Struct):
    acknowledged: int = 0
    offered: set[int] = set()
    """Versions that it was given since. It may have applied any part of them and then crashed."""
    before_reset: set[int] = set()
    """Versions whose rows it may still hold, so that a reset loses no deletion."""

    @property
    def held(self) -> set[int]:
        return {self.acknowledged, *self.offered, *self.before_reset}


def acknowledged(store: OrganizationStore) -> dict[str, int]:
    """The version that each consumer has acknowledged; 0 for one that is new or reset."""
    with suppress(FileNotFoundError):
        consumers = _decode(store.storage.read(_FILE))
        return {name: consumer.acknowledged for name, consumer in sorted(consumers.items())}
    return {}


def offer(store: OrganizationStore, name: str) -> PendingChanges:
    """What brings the consumer to the live version, wherever an earlier attempt stopped."""
    pending = PendingChanges(store, None, [])

    def change(old: _Consumer | None) -> _Consumer:
        nonlocal pending
        consumer, live = old or _Consumer(), live_version(store)
        if live and live.version != consumer.acknowledged:
            consumer.offered.add(live.version)
        pending = PendingChanges(store, live, consumer.held)
        return consumer

    _amend(store, name, change)
    return pending


def acknowledge(store: OrganizationStore, name: str, version: int) -> None:
    """Record that the consumer has applied all of that version."""

    def change(old: _Consumer | None) -> _Consumer | None:
        if version == (old.acknowledged if old else 0):
            return old
        if not old or version not in old.offered:
            raise ConfigurationError(
                f"{name} cannot acknowledge version {version} of {store.organization}: it has "
                "not read that version since it was last acknowledged or reset. Read the changes, "
                "and acknowledge the version that comes with them."
            )
        return _Consumer(version, {v for v in old.offered if v > version})

    _amend(store, name, change)


def reset(store: OrganizationStore, name: str) -> None:
    """Have the consumer get every chunk again, as one that needs embedding."""
    _amend(store, name, lambda old: old and _Consumer(before_reset=old.held))


def forget(store: OrganizationStore, name: str) -> None:
    _amend(store, name, lambda _: None)


def _decode(data: bytes | None) -> dict[str, _Consumer]:
    return {} if data is None else msgspec.json.decode(data, type=dict[str, _Consumer])


def _amend(
    store: OrganizationStore, name: str, change: Callable[[_Consumer | None], _Consumer | None]
) -> None:
    """Without the lease, so that no consumer waits for a run. None stands for no such consumer."""
    name = check_name(name, "a consumer")

    def amended(data: bytes | None) -> bytes:
        consumers = _decode(data)
        if consumer := change(consumers.pop(name, None)):
            consumers[name] = consumer
        return msgspec.json.encode(consumers, order="sorted")

    if store.storage.exists():
        store.storage.amend(_FILE, amended)
    else:
        amended(None)  # Writing here would make an organization out of a typing mistake.
