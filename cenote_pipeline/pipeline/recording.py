"""Writing down how a run went: in the record of the last run, and as a row of `statistics`."""

from collections.abc import Iterator
from contextlib import nullcontext, suppress
from datetime import UTC, datetime
from typing import Any

import polars as pl
from msgspec.structs import replace

from cenote_pipeline import __version__
from cenote_pipeline.errors import DamageError
from cenote_pipeline.lake.attempts import amend_attempt, ending_of, note_failure
from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.statistics import describe_version, read_runs, record_run
from cenote_pipeline.pipeline.run import Run
from cenote_pipeline.pipeline.sequence import Outcome
from cenote_pipeline.pipeline.stages.candidate_chunks import Cut
from cenote_pipeline.pipeline.stages.extracted_documents import Extracted
from cenote_pipeline.pipeline.stages.validated_chunks import Verdict
from cenote_pipeline.readers import reader_version
from cenote_pipeline.sources.walk import digest_of
from cenote_pipeline.workers.plugins import versioned


def recorded(run: Run, outcomes: Iterator[Outcome]) -> Iterator[Outcome]:
    """The same outcomes. If they never end, well or badly, the run counts as killed."""
    figures: dict[str, float] = {"documents_extracted": 0, "documents_chunked": 0}
    read_runs(run.store)  # If they are damaged, the run must not learn of it after its commit.
    amend_attempt(run.store, running=run.request.run_id)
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
    store, live = run.store, run.store.live()
    changes, is_new = run.baseline.changes_to(live), run.baseline.is_replaced_by(live)
    row: dict[str, Any] = {"organization_id": store.organization}
    with suppress(DamageError) if error else nullcontext():
        row = describe_version(store, live)
    ending = ending_of(store, run.request.run_id, run.started_at, error)
    if is_new and not error:
        ending = replace(ending, outcome="published")
    record_run(store, row | figures | changes.as_columns() | ending.as_row())
    run.log(
        "run_completed",
        outcome=ending.outcome,
        version=ending.version,
        duration_ms=ending.duration_ms,
    )
    if error:
        note_failure(store, ending)
        return
    failed = _newly_failed(run, live) if is_new and row["documents_failed"] else []
    news = {"last": ending, "newly_failed": failed, "inputs": inputs_of(run, live)}
    amend_attempt(store, running="", succeeded_at=datetime.now(UTC), **news)


def _newly_failed(run: Run, live: Manifest | None) -> list[str]:
    key = ["document_id", "file_hash"]
    before, now = (
        entries.filter(status="failed").select(key).collect()
        for entries in (run.baseline.catalogue.lazy(), run.store.scan(live, "catalogue"))
    )
    return now.join(before, on=key, how="anti", nulls_equal=True)["document_id"].to_list()


def inputs_of(run: Run, live: Manifest | None) -> str:
    """A digest of all beside the files that a run's result follows from."""
    keys, plugins = run.caches.keys, run.organization.plugins
    releases = [__version__, reader_version(None), *(versioned(p, plugins) for p in plugins.paths)]
    # Asking Tesseract for its version and its languages takes a process.
    needs_ocr = pl.col("ocr_confidence").is_not_null() | (pl.col("status") == "failed")
    if run.store.scan(live, "catalogue").select(needs_ocr.any()).collect().item():
        releases.append(keys.reading("", None, True))
    version = live and (live.version, live.created_at.timestamp())
    return f"{digest_of((releases, run.settings, keys.chunking, version)):x}"
