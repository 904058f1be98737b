"""What the UI shows on each asset and check. It holds counts and paths, never a document's text."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
import polars as pl

from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.pipeline.checks import CHECKS
from cenote_pipeline.pipeline.run import Run
from cenote_pipeline.pipeline.stages.chunks import Verdict
from cenote_pipeline.sources.listing import Listing

Metadata = dict[str, Any]
ROWS = "dagster/partition_row_count"
_FAULTS_SHOWN = 50


def stage_metadata(run: Run, stage: str, result: Any) -> Metadata:
    describe: dict[str, Any] = {
        "source_files": _source_files,
        "extracted_documents": _extracted_documents,
        "typed_documents": _typed_documents,
        "candidate_chunks": _candidate_chunks,
        "validated_chunks": _validated_chunks,
        "chunks": _chunks,
    }
    return dict(describe[stage](run, result))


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


def _source_files(run: Run, listing: Listing) -> Metadata:
    return {
        ROWS: listing.files.height,
        "megabytes": round(int(listing.files["size"].sum()) / 1e6, 2),
        "files excluded": listing.excluded_files,
        "folders excluded": listing.excluded_folders,
        "sources": ", ".join(source.location for source in run.organization.sources),
    }


def _extracted_documents(run: Run, files: pl.DataFrame) -> Metadata:
    return {
        ROWS: files["text_key"].count(),
        "read in this run": run.figures["documents_extracted"],
        "not read": _tally(files["error_code"]),
        "seconds": round(run.figures["extraction_ms"] / 1000, 2),
    }


def _typed_documents(run: Run, catalogue: pl.DataFrame) -> Metadata:
    return {
        ROWS: catalogue.height,
        "status": _tally(catalogue["status"]),
        "content types": _tally(catalogue["content_type"]),
        "languages": _tally(catalogue["language"]),
        "stale": int(catalogue["stale"].sum()),
    }


def _candidate_chunks(run: Run, catalogue: pl.DataFrame) -> Metadata:
    return {
        "chunked in this run": run.figures["documents_chunked"],
        "chunk_size": run.settings.chunk_size,
        "overlap_tokens": run.settings.overlap_tokens,
        "tokenizer": run.settings.tokenizer,
        "seconds": round(run.figures["chunking_ms"] / 1000, 2),
        "log": dg.MetadataValue.path(run.log_path),
    }


def _validated_chunks(run: Run, verdict: Verdict) -> Metadata:
    return {
        ROWS: verdict.draft.chunks,
        "differs from the live version": verdict.draft is not run.base,
        "seconds": round(run.figures["validation_ms"] / 1000, 2),
    }


def _chunks(run: Run, manifest: Manifest) -> Metadata:
    changes = run.changes_made(manifest)
    return {
        ROWS: manifest.chunks,
        "version": manifest.version,
        "chunks_added": changes.added,
        "chunks_updated": changes.updated,
        "chunks_deleted": changes.deleted,
        "needs_embedding": changes.needs_embedding,
        "path": dg.MetadataValue.path(run.store.table_folder("chunks")),
    }


def _tally(column: pl.Series) -> str:
    counts = column.drop_nulls().value_counts(sort=True).rows()
    return ", ".join(f"{count:,} {value}" for value, count in counts) or "none"
