"""What the stages of one run share: the organization, its settings, the lock and the workers."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO
from uuid import uuid4

import msgspec
import polars as pl

from cenote_pipeline.lake.manifest import Changes, Manifest
from cenote_pipeline.lake.retention import drop_drafts, finish_erasing
from cenote_pipeline.lake.rows_by_text import RowsByText
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.lake.view import link_tables
from cenote_pipeline.pipeline.cache_keys import CacheKeys
from cenote_pipeline.project.discovery import Project
from cenote_pipeline.project.locations import anchor_tokenizer
from cenote_pipeline.project.model import Organization
from cenote_pipeline.settings import Settings
from cenote_pipeline.workers.pool import Pool, open_pool


class Observer:
    """Hears how a run is going. This one ignores it all."""

    def progress(self, stage: str, done: int, total: int) -> None:
        pass

    def notice(self, message: str) -> None:
        pass

    def failed(self, error: BaseException) -> None:
        """Called by the assets, whose errors Dagster would wrap."""


@dataclass(frozen=True)
class Request:
    """What the caller asks of a run."""

    overrides: dict[str, Any] | None = None
    """Flag or Launchpad values. None repeats those of the live version."""
    allow_deletes: bool = False
    rebuild: bool = False
    run_id: str = field(default_factory=lambda: str(uuid4()))


class Run:
    def __init__(
        self,
        store: OrganizationStore,
        organization: Organization,
        request: Request,
        observer: Observer,
        resources: ExitStack,
    ) -> None:
        self.store, self.organization = store, organization
        self.request, self.observer, self._resources = request, observer, resources
        self.base: Manifest | None = store.live()
        """The version that was live when the run began."""
        repeated = self.base.overrides if self.base else {}
        given = request.overrides
        self.overrides = repeated if given is None else anchor_tokenizer(given, Path.cwd())
        self.settings: Settings = organization.settings_with(self.overrides)
        self.started_at = datetime.now(UTC)
        self.figures: dict[str, float] = {"documents_extracted": 0, "documents_chunked": 0}
        """Columns of the run's row in `statistics`."""
        self.texts = RowsByText(store, "texts")
        self._pool: Pool | None = None

    @cached_property
    def cache_keys(self) -> CacheKeys:
        return CacheKeys(self.settings, self.organization.plugins)

    @cached_property
    def candidates(self) -> RowsByText:
        return RowsByText(self.store, "candidates", self.cache_keys.chunking)

    @cached_property
    def previous(self) -> pl.DataFrame:
        """The catalogue of the version that the run started from."""
        return self.store.scan(self.base, "catalogue").collect()

    @property
    def log_path(self) -> Path:
        name = f"{self.started_at:%Y%m%dT%H%M%S}-{self.request.run_id[:8]}.jsonl"
        return self.store.state / "logs" / name

    def changes_made(self, live: Manifest | None) -> Changes:
        """What this run changed, given the version that is live after it."""
        return live.changes if live and self.has_made(live) else Changes()

    def has_made(self, live: Manifest | None) -> bool:
        return live is not None and live.version != (self.base and self.base.version)

    def pool(self) -> Pool:
        """Started on first use: a run with nothing to do needs no workers."""
        if self._pool is None:
            self._pool = open_pool(self.settings, self.organization.plugins)
            self._resources.callback(self._pool.close)
        return self._pool

    def log(self, event: str, **fields: object) -> None:
        """One JSON line in the run's log. Never pass a document's text."""
        self._log.write(msgspec.json.encode({"event": event, **fields}) + b"\n")

    @contextmanager
    def timed(self, figure: str) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        finally:
            self.figures[figure] = round((time.perf_counter() - started) * 1000, 1)

    @cached_property
    def _log(self) -> BinaryIO:
        self.log_path.parent.mkdir(exist_ok=True)
        return self._resources.enter_context(self.log_path.open("ab"))


@contextmanager
def open_run(
    project: Project, name: str, request: Request, observer: Observer | None = None
) -> Iterator[Run]:
    """Take the organization's lock, and repair whatever an interrupted run left."""
    observer, store = observer or Observer(), OrganizationStore(project.lake, name)
    organization = set_up(project, store)
    with store.lock(observer.notice), ExitStack() as resources:
        repair(store)
        resources.callback(drop_drafts, store)
        yield Run(store, organization, request, observer, resources)


def set_up(project: Project, store: OrganizationStore) -> Organization:
    """The organization's set-up, with the folder of its last run where it has no other."""
    live = store.live()
    if live and live.restricted:
        project.check_config_kept(store.organization, live.config)
    return project.organization(store.organization, live.folder if live else None)


def last_set_up(project: Project, store: OrganizationStore) -> Organization:
    """For a command that only looks, and so can do without a `cenote.yaml` that is gone."""
    live, project = store.live(), as_last_run(project, store)
    return project.organization(store.organization, live.folder if live else None)


def as_last_run(project: Project, store: OrganizationStore) -> Project:
    """The project with the `cenote.yaml` of the last run, where it has none."""
    live = store.live()
    if live and live.config and not project.config and Path(live.config).exists():
        return replace(project, config=Path(live.config))
    return project


def repair(store: OrganizationStore) -> Manifest | None:
    """Finish all that follows a commit, and give the live version. Needs the lock."""
    live = store.live()
    link_tables(store, live)
    return finish_erasing(store, live) if live else None
