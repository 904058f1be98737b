"""Keeping Dagster's event log open for the length of one run."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import dagster as dg
import sqlalchemy as sa


@contextmanager
def kept_open(instance: dg.DagsterInstance) -> Iterator[None]:
    """On SQLite, Dagster opens, prepares and syncs a database anew for each of a run's events.

    That is half of its time in a run with nothing to do. This leans on a private method, so any
    other storage, or a release without that method, is left as it is.
    """
    storage: Any = instance.event_log_storage
    if not all(hasattr(storage, name) for name in ("_connect", "conn_string_for_shard")):
        yield
        return
    prepare, engines = storage._connect, dict[str, sa.Engine]()

    def connect(shard: str) -> Any:
        if shard not in engines:
            with prepare(shard):
                url = storage.conn_string_for_shard(shard)
                engines[shard] = sa.create_engine(url, connect_args={"timeout": 30})
                cleanup.callback(engines[shard].dispose)
        return engines[shard].begin()

    with ExitStack() as cleanup:
        storage._connect = connect
        cleanup.callback(delattr, storage, "_connect")
        yield
