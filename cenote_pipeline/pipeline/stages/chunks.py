"""The last stages: a checked draft, its publication, and the run's record."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import partial

import polars as pl
from msgspec.structs import replace

from cenote_pipeline.errors import CenoteError, RefusedError
from cenote_pipeline.lake.draft import write_draft
from cenote_pipeline.lake.manifest import Manifest, Pause
from cenote_pipeline.lake.statistics import describe_version, record_run
from cenote_pipeline.pipeline import comparisons
from cenote_pipeline.pipeline.checks import CHECKS, Faults, check_chunks
from cenote_pipeline.pipeline.run import Run, repair


@dataclass(frozen=True)
class Verdict:
    """A draft with what the checks found. Only this can be published."""

    draft: Manifest
    faults: Faults

    @property
    def refusal(self) -> str | None:
        reasons = self._failed(blocking=True)
        if reasons and not self.faults["documents_kept"]:
            reasons.append("Check any plug-in chunker, or else run with --rebuild.")
        return " ".join(reasons) or None

    @property
    def warnings(self) -> list[str]:
        return self._failed(blocking=False)

    def _failed(self, blocking: bool) -> list[str]:
        return [
            f"{name} failed: {found[0]}" + (f" (and {len(found) - 1} more)." if found[1:] else ".")
            for name, found in self.faults.items()
            if found and CHECKS[name].blocking == blocking
        ]


def validate(
    run: Run,
    catalogue: pl.DataFrame,
    made_by: str = "run",
    purged: bool = False,
    restored_version: int | None = None,
) -> Verdict:
    """Remove duplicates, write the next version's parts and check them."""
    base = run.base
    header = Manifest(
        version=base.version + 1 if base else 1,
        created_at=datetime.now(UTC),
        made_by=made_by,
        restored_version=restored_version,
        settings=asdict(run.settings),
        recipe=run.cache_keys.chunking,
        steps=run.cache_keys.steps,
        purged=purged,
    )
    progress = partial(run.observer.progress, "Writing")
    draft = write_draft(
        run.store,
        base,
        header,
        run.previous,
        catalogue,
        run.candidates,
        run.request.rebuild,
        progress,
    )
    lost = [] if run.request.allow_deletes else comparisons.lost_documents(run.previous, catalogue)
    faults = check_chunks(run, draft) | {
        "documents_kept": lost,
        "no_failed_files": comparisons.failed_files(catalogue),
        "access_not_widened": comparisons.widened_access(run.previous, catalogue),
        "no_sharp_change": comparisons.sharp_changes(run.store, base, draft.manifest),
    }
    return Verdict(draft.manifest, faults)


def publish(
    run: Run, verdict: Verdict, paused: Pause | None = None, erasing: list[str] | None = None
) -> Manifest:
    """Make the draft live, or raise `RefusedError`. With no change, only amend the live version."""
    if verdict.refusal:
        raise RefusedError(verdict.refusal)
    if erasing is None and verdict.draft.steps:
        erasing = []  # Older versions, or a plan without a step, may have left what it removes.
    manifest = replace(
        verdict.draft,
        # A tokenizer's file may have moved, which makes no version, and a purge will need it.
        settings=verdict.draft.settings | {"tokenizer": run.settings.tokenizer},
        sizes=run.store.part_sizes(verdict.draft),
        overrides=run.overrides,
        folder=run.organization.folder,
        config=run.organization.config,
        restricted=run.organization.is_restricted,
        paused=paused,
        erasing=erasing,
    )
    if manifest != run.base:
        run.store.commit(manifest)
        manifest = repair(run.store) or manifest
    return manifest


@contextmanager
def recorded(run: Run, is_wanted: bool = True) -> Iterator[None]:
    """Add the run's row to `statistics` when the block ends, however it does."""
    try:
        yield
    except Exception as error:
        with suppress(OSError):  # On a full disk, the first error is the one to report.
            if is_wanted:
                _record(run, error)
        raise
    if is_wanted:
        _record(run, None)


def _record(run: Run, error: Exception | None) -> None:
    live = run.store.live()
    changes = run.changes_made(live)
    outcome, message = "published" if run.has_made(live) else "unchanged", None
    if error:
        outcome = "refused" if isinstance(error, RefusedError) else "error"
        message = str(error) if isinstance(error, CenoteError | OSError) else type(error).__name__
    row = describe_version(run.store, live) | run.figures
    row |= {
        "run_id": run.request.run_id,
        "started_at": run.started_at,
        "outcome": outcome,
        "message": message,
        "chunks_added": changes.added,
        "chunks_updated": changes.updated,
        "chunks_deleted": changes.deleted,
        "needs_embedding": changes.needs_embedding,
        "tokens_to_embed": changes.tokens_to_embed,
        "duration_ms": round((datetime.now(UTC) - run.started_at).total_seconds() * 1000, 1),
    }
    record_run(run.store, row)
    run.log(
        "run_completed", outcome=outcome, version=row["version"], duration_ms=row["duration_ms"]
    )
