"""The stages of a run, in order. Each is cheap where nothing has changed."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import polars as pl

from cenote_pipeline.lake.hashes import save_digest
from cenote_pipeline.lake.rows_by_text import RowsByText
from cenote_pipeline.pipeline.run import Run
from cenote_pipeline.pipeline.stages.candidate_chunks import cut_texts
from cenote_pipeline.pipeline.stages.chunks import publish, validate
from cenote_pipeline.pipeline.stages.extracted_documents import cached_readings, read_files
from cenote_pipeline.pipeline.stages.typed_documents import make_catalogue
from cenote_pipeline.sources.listing import list_files

STAGES = (
    "source_files",
    "extracted_documents",
    "typed_documents",
    "candidate_chunks",
    "validated_chunks",
    "chunks",
)


def run_stages(run: Run) -> Iterator[tuple[str, Any]]:
    """Each stage's name and result. A stage starts only when the caller asks for the next.

    No stage can run without those before it, so nothing is ever published on the word of an
    earlier run's listing or checks.
    """
    run.observer.progress("Listing", 0, 0)
    # Listing is all Python and loading all Polars, so the two share the time.
    with ThreadPoolExecutor(1) as thread:
        loading = thread.submit(_load, run, run.candidates)
        listing = list_files(run.organization, run.store.lake)
    yield "source_files", listing

    with run.timed("extraction_ms"):
        documents, digest = read_files(run, listing.files, loading.result()), listing.digest
    del listing, loading
    yield "extracted_documents", documents

    documents = make_catalogue(run, documents)
    yield "typed_documents", documents

    with run.timed("chunking_ms"):
        documents = cut_texts(run, documents)
    yield "candidate_chunks", documents

    with run.timed("validation_ms"):
        verdict = validate(run, documents)
    yield "validated_chunks", verdict

    manifest = publish(run, verdict)
    save_digest(run.store, digest)
    yield "chunks", manifest


def _load(run: Run, candidates: RowsByText) -> pl.DataFrame:
    """The cached readings, after all else that a run needs from the lake."""
    _ = run.previous, run.request.rebuild or candidates.index
    return cached_readings(run)
