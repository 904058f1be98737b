"""A run's row in `statistics`."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from cenote_pipeline.errors import DamageError, RefusedError, message_of
from cenote_pipeline.lake.statistics import describe_version, read_runs, record_run
from cenote_pipeline.pipeline.run import Run
from cenote_pipeline.pipeline.sequence import Outcome
from cenote_pipeline.pipeline.stages.candidate_chunks import Cut
from cenote_pipeline.pipeline.stages.extracted_documents import Extracted
from cenote_pipeline.pipeline.stages.validated_chunks import Verdict


def recorded(run: Run, outcomes: Iterator[Outcome]) -> Iterator[Outcome]:
    """The same outcomes. The row is added when they end, however they do."""
    figures: dict[str, float] = {"documents_extracted": 0, "documents_chunked": 0}
    read_runs(run.store)  # If they are damaged, the run must not learn of it after its commit.
    try:
        for outcome in outcomes:
            match outcome:
                case Extracted(_, read, milliseconds):
                    figures |= {"documents_extracted": read, "extraction_ms": milliseconds}
                case Cut(_, chunked, milliseconds):
                    figures |= {"documents_chunked": chunked, "chunking_ms": milliseconds}
                case Verdict(milliseconds=milliseconds):
                    figures["validation_ms"] = milliseconds
            yield outcome
    except Exception as error:
        with suppress(OSError):  # On a full disk, the first error is the one to report.
            _record(run, figures, error)
        raise
    _record(run, figures, None)


def _record(run: Run, figures: dict[str, float], error: Exception | None) -> None:
    live = run.store.live()
    changes = run.baseline.changes_to(live)
    outcome, message = "published" if run.baseline.is_replaced_by(live) else "unchanged", None
    if error:
        outcome = "refused" if isinstance(error, RefusedError) else "error"
        message = " ".join(message_of(error))
    try:
        row = describe_version(run.store, live)
    except DamageError:
        if not error:
            raise
        row = {"organization_id": run.store.organization, "version": live and live.version}
    row |= figures | {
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
