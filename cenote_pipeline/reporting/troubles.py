"""What needs a look in an organization, for `status --check`, the webhook and every page."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import polars as pl

from cenote_pipeline.errors import CenoteError, ConfigurationError, Message, Remedy, message_of
from cenote_pipeline.lake.attempts import Attempt, killed_run, last_attempt
from cenote_pipeline.lake.manifest import PAUSES, Manifest
from cenote_pipeline.lake.names import check_name
from cenote_pipeline.lake.queries import retrying
from cenote_pipeline.lake.statistics import read_runs
from cenote_pipeline.lake.store import OrganizationStore, organizations_in
from cenote_pipeline.pipeline.access.remarks import held_lists, warning_lines
from cenote_pipeline.project.discovery import Project

GRAVE, NEW_FAILURES, KNOWN = 3, 4, 0
"""The exit codes of `status --check`."""
_NAMES_SHOWN = 5
_AT_ONCE = 8
"""Organizations. On object storage each spends most of its time waiting."""


@dataclass(frozen=True)
class Trouble:
    code: int
    message: Message
    """It names files, and never quotes one."""
    is_about_files: bool = False
    """The pages list failed files by themselves, each with its cause."""

    @property
    def text(self) -> str:
        return " ".join(self.message)

    @property
    def is_grave(self) -> bool:
        return self.code == GRAVE


def troubles_of(store: OrganizationStore, max_age: timedelta | None = None) -> list[Trouble]:
    """The gravest first. With `max_age`, having no good run within it is a trouble too."""
    live, runs, attempt = store.live(), read_runs(store), last_attempt(store)
    last = runs.row(-1, named=True) if runs.height else None
    grave = [_failure(store, last, attempt), attempt.mirror_error]
    if live and live.purged:
        return [Trouble(GRAVE, attempt.mirror_error)] if attempt.mirror_error else []
    if held := held_lists(store, live):
        lines = warning_lines(held, {})[:-1]  # The last is the remedy.
        more = f"; and {len(lines) - _NAMES_SHOWN:,} more" if lines[_NAMES_SHOWN:] else ""
        grave.append((f"{'; '.join(lines[:_NAMES_SHOWN])}{more}.", Remedy.ALLOW_WIDENING))
    if max_age is not None:
        grave.append(_silence(runs, attempt, max_age))
    troubles = [Trouble(GRAVE, text) for text in grave if text]
    if live and (not last or last["version"] != live.version or last["documents_failed"]):
        troubles += _failed_files(store, live, runs.clear() if _is_later(attempt, last) else runs)
    if live and live.paused:
        skipped = "The schedule and the sensor skip it.", PAUSES[live.paused]
        troubles.append(Trouble(KNOWN, skipped))
    return troubles


def troubles_by_organization(
    project: Project, names: list[str], max_age: timedelta | None = None
) -> dict[str, list[Trouble]]:
    """A name that cannot be used, or a record that cannot be read, is that one's trouble."""

    def look(name: str) -> list[Trouble]:
        try:
            return retrying(lambda: troubles_of(OrganizationStore(project.lake, name), max_age))
        except CenoteError as error:
            return [Trouble(GRAVE, message_of(error))]

    with ThreadPoolExecutor(_AT_ONCE) as threads:
        return dict(zip(names, threads.map(look, names), strict=True))


def every_organization(project: Project) -> list[str]:
    """Those with a folder or an entry, and those in the lake, whose folder may have gone."""
    if project.only:
        return [project.only]
    names = set(organizations_in(project.lake))
    # A mistake in cenote.yaml must fail the runs, where people look, and not hide them.
    with suppress(ConfigurationError):
        names.update(project.names())
    return sorted(names)


def is_misnamed(name: str) -> bool:
    try:
        return not check_name(name)
    except CenoteError:
        return True


def _is_later(attempt: Attempt, run: dict[str, Any] | None) -> bool:
    """Whether the attempt is another one than this row's, and ended after it."""
    if run is None or attempt.changed_at is None:
        return run is None
    is_other = attempt.is_over and attempt.run_id != run["run_id"]
    return bool(is_other and attempt.changed_at > run["started_at"])


def _failure(
    store: OrganizationStore, last: dict[str, Any] | None, attempt: Attempt
) -> Message | None:
    is_refused = last is not None and last["outcome"] == "refused"
    message: Message | None = (last["message"],) if last and last["message"] else None
    if not last or (attempt.changed_at and attempt.changed_at >= last["started_at"]):
        if killed_run(store):
            return ("The last run was killed or stopped.", "The next run repairs what it left.")
        if attempt.is_over:
            message, is_refused = attempt.error, is_refused and not _is_later(attempt, last)
    return message and (f"The last run {'was refused' if is_refused else 'failed'}.", *message)


def _silence(runs: pl.DataFrame, attempt: Attempt, max_age: timedelta) -> Message | None:
    good = runs.filter(pl.col("outcome").is_in(["published", "unchanged"]))["started_at"]
    latest = max(filter(None, [attempt.succeeded_at, *good.tail(1)]), default=None)
    if latest is None:
        return ("No run has succeeded yet.",)
    if datetime.now(UTC) - latest > max_age:
        return (f"No run has succeeded since {latest:%Y-%m-%d %H:%M} UTC.",)
    return None


def _failed_files(store: OrganizationStore, live: Manifest, runs: pl.DataFrame) -> list[Trouble]:
    """Those that the last of `runs` brought, and the others."""
    failed = new = _failed_in(store, live)
    if runs.is_empty() or runs["outcome"][-1] != "published":
        new = failed.clear()
    elif (before := runs["version"][-1] - 1) in store.versions():
        known = _failed_in(store, store.manifest(before))
        new = failed.join(known, on=["source_path", "file_hash"], how="anti", nulls_equal=True)
    elif runs.height > 1 and failed.height <= runs["documents_failed"][-2]:
        new = failed.clear()  # The version before is not kept, so only their number tells.
    old = failed.join(new, on="source_path", how="anti")
    kinds = [(NEW_FAILURES, "Newly failed", new), (KNOWN, "Failed", old)]
    return [
        Trouble(code, (_listing(lead, files),), True) for code, lead, files in kinds if files.height
    ]


def _failed_in(store: OrganizationStore, version: Manifest) -> pl.DataFrame:
    failed = store.scan(version, "catalogue").filter(status="failed")
    return failed.select("source_path", "file_hash", "error_code").collect()


def _listing(lead: str, files: pl.DataFrame) -> str:
    shown = files.sort("source_path").head(_NAMES_SHOWN).select("source_path", "error_code")
    more = f", and {files.height - shown.height:,} more" if files.height > shown.height else ""
    return f"{lead}: {', '.join(f'{path} ({code})' for path, code in shown.rows())}{more}."
