"""What a stage may be given beside its input: the live version, the caches and the workers."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import polars as pl

from cenote_pipeline.errors import ReadError, RefusedError
from cenote_pipeline.lake.manifest import Changes, Manifest
from cenote_pipeline.lake.memory import Memory
from cenote_pipeline.lake.rows_by_text import RowsByText
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.pipeline.cache_keys import CacheKeys
from cenote_pipeline.project.model import Plugins
from cenote_pipeline.settings import Settings
from cenote_pipeline.workers.pool import BATCH_BYTES, Pool, Tag, open_pool, work_through
from cenote_pipeline.workers.process import Task, Unlimited

_Work = TypeVar("_Work")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Baseline:
    """The version that was live when the run began. A first run has none."""

    store: OrganizationStore
    manifest: Manifest | None

    @cached_property
    def catalogue(self) -> pl.DataFrame:
        return self.store.scan(self.manifest, "catalogue").collect()

    @cached_property
    def memory(self) -> Memory:
        return Memory.load(self.store, self.manifest)

    def is_replaced_by(self, live: Manifest | None) -> bool:
        return live is not None and live.version != (self.manifest and self.manifest.version)

    def changes_to(self, live: Manifest | None) -> Changes:
        return live.changes if live and self.is_replaced_by(live) else Changes()


class Caches:
    """The texts and chunks of earlier runs. A rebuild trusts none, but adds to them."""

    def __init__(self, store: OrganizationStore, keys: CacheKeys, is_trusted: bool = True) -> None:
        self.store, self.keys, self.is_trusted = store, keys, is_trusted
        self.texts = RowsByText(store, "texts")
        self.candidates = RowsByText(store, "candidates", keys.chunking)


@dataclass(frozen=True)
class Workers:
    """They start on first use, since a run with nothing to do needs none."""

    settings: Settings
    plugins: Plugins
    progress: Callable[[str, int, int], None]
    exit_stack: ExitStack

    @property
    def size(self) -> int:
        return self._pool.size

    def work_through(
        self, task: Task, work: Iterable[tuple[Tag, Any, int] | None]
    ) -> Iterator[list[tuple[Tag, Any]]]:
        return work_through(lambda: self._pool, task, work)

    def call_here(self, task: Task, item: Any) -> Any:
        """One result, from a worker that sees this machine's files. Raises its `ReadError`."""
        pool = self._local_pool if self.settings.dask_scheduler else self._pool
        if isinstance(result := pool.submit(task, [item]).result()[0], ReadError):
            raise result
        return result

    def map_buckets(
        self,
        activity: str,
        task: Callable[[_Work], _Result],
        work: Iterable[tuple[Tag, _Work]],
        count: int,
    ) -> Iterator[tuple[Tag, _Result]]:
        """The results for `count` buckets, as they come. A failure stops the run."""
        done, one_by_one = 0, ((tag, item, BATCH_BYTES) for tag, item in work)
        for results in self.work_through(Unlimited(task), one_by_one):
            for tag, result in results:
                if isinstance(result, ReadError):
                    raise RefusedError(f"{activity} the tables failed. {result.cause}")
                yield tag, result
            self.progress(activity, done := done + len(results), count)

    @cached_property
    def _pool(self) -> Pool:
        return self.exit_stack.enter_context(closing(open_pool(self.settings, self.plugins)))

    @cached_property
    def _local_pool(self) -> Pool:
        settings = replace(self.settings, dask_scheduler="", workers=1)
        return Workers(settings, self.plugins, self.progress, self.exit_stack)._pool


def milliseconds_since(started: float) -> float:
    return round((time.perf_counter() - started) * 1000, 1)


def encoded_texts(texts: RowsByText, entries: pl.DataFrame) -> Iterator[tuple[str, bytes]]:
    """The key and the document of each distinct text, a few megabytes at a time."""
    distinct = entries.drop_nulls("text_key").unique("text_key", keep="first", maintain_order=True)
    sized = distinct.select("text_key", "characters", batch=pl.col("characters").cum_sum() // 10**7)
    batches = sized.partition_by("batch", maintain_order=True)
    for batch, rows in zip(batches, texts.get_each(batches), strict=True):
        found = dict(zip(rows["text_key"].to_list(), rows["document"].to_list(), strict=True))
        yield from ((key, found[key]) for key in batch["text_key"] if key in found)
