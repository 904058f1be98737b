"""What the UI shows on each asset and check. It holds counts and paths, never a document's text."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
import polars as pl

from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.pipeline.checks import CHECKS
from cenote_pipeline.pipeline.run import Run
from cenote_pipeline.pipeline.sequence import Outcome
from cenote_pipeline.pipeline.stages.candidate_chunks import Cut
from cenote_pipeline.pipeline.stages.extracted_documents import Extracted
from cenote_pipeline.pipeline.stages.typed_documents import Typed
from cenote_pipeline.pipeline.stages.validated_chunks import Verdict
from cenote_pipeline.sources.listing import Listing

Metadata = dict[str, Any]
ROWS = "dagster/partition_row_count"
_FAULTS_SHOWN = 50


def stage_metadata(run: Run, outcome: Outcome) -> Metadata:
    match outcome:
        case Listing(files):
            return {
                ROWS: files.height,
                "megabytes": round(int(files["size"].sum()) / 1e6, 2),
                "files excluded": outcome.excluded_files,
                "folders excluded": outcome.excluded_folders,
                "sources": ", ".join(source.location for source in run.organization.sources),
            }
        case Extracted(files):
            return {
                ROWS: files["text_key"].count(),
                "read in this run": outcome.read,
                "not read": _tally(files["error_code"]),
                "seconds": round(outcome.milliseconds / 1000, 2),
            }
        case Typed(catalogue):
            return {
                ROWS: catalogue.height,
                "status": _tally(catalogue["status"]),
                "content types": _tally(catalogue["content_type"]),
                "languages": _tally(catalogue["language"]),
                "stale": int(catalogue["stale"].sum()),
            }
        case Cut():
            return _candidate_chunks(run, outcome)
        case Verdict(draft):
            return {
                ROWS: draft.chunks,
                "differs from the live version": draft is not run.baseline.manifest,
                "seconds": round(outcome.milliseconds / 1000, 2),
            }
        case Manifest():
            return _chunks(run, outcome)


def check_results(
    key: dg.AssetKey, verdict: Verdict, wanted: set[str]
) -> Iterator[dg.AssetCheckResult]:
    for name, faults in verdict.faults.items():
        if name in wanted:
            # A table's cells are plain text, where Markdown would obey a file's name.
            records = [dg.TableRecord({"fault": fault}) for fault in faults[:_FAULTS_SHOWN]]
            schema = dg.TableSchema([dg.TableColumn("fault")])
            found = {"found": dg.MetadataValue.table(records, schema)} if faults else {}
            yield dg.AssetCheckResult(
                asset_key=key,
                check_name=name,
                passed=not faults,
                severity=dg.AssetCheckSeverity["ERROR" if CHECKS[name].blocking else "WARN"],
                metadata={"faults": len(faults), **found},
            )


def _candidate_chunks(run: Run, cut: Cut) -> Metadata:
    return {
        "chunked in this run": cut.chunked,
        "chunk_size": run.settings.chunk_size,
        "overlap_tokens": run.settings.overlap_tokens,
        "tokenizer": run.settings.tokenizer,
        "seconds": round(cut.milliseconds / 1000, 2),
        "log": dg.MetadataValue.path(run.store.storage.locate(run.log_name)),
    }


def _chunks(run: Run, manifest: Manifest) -> Metadata:
    changes = run.baseline.changes_to(manifest)
    return {
        ROWS: manifest.chunks,
        "version": manifest.version,
        "chunks_added": changes.added,
        "chunks_updated": changes.updated,
        "chunks_deleted": changes.deleted,
        "needs_embedding": changes.needs_embedding,
        "path": dg.MetadataValue.path(run.store.storage.locate_table("chunks")),
    }


def _tally(column: pl.Series) -> str:
    counts = column.drop_nulls().value_counts(sort=True).rows()
    return ", ".join(f"{count:,} {value}" for value, count in counts) or "none"
