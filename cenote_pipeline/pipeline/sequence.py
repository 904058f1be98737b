"""The stages of a run, in order. Each is cheap where nothing has changed."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import polars as pl

from cenote_pipeline.errors import RefusedError
from cenote_pipeline.lake.hashes import save_digest
from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.pipeline.access.remarks import describe_waiting, waiting_revocations
from cenote_pipeline.pipeline.damage import without_lost_texts
from cenote_pipeline.pipeline.expansion.readings import cached_readings
from cenote_pipeline.pipeline.resources import Baseline, Caches
from cenote_pipeline.pipeline.run import Run
from cenote_pipeline.pipeline.stages.candidate_chunks import Cut, cut_texts
from cenote_pipeline.pipeline.stages.chunks import publish
from cenote_pipeline.pipeline.stages.extracted_documents import Extracted, read_files
from cenote_pipeline.pipeline.stages.typed_documents import Typed, make_catalogue
from cenote_pipeline.pipeline.stages.validated_chunks import Verdict, validate
from cenote_pipeline.sources.listing import Listing, list_files

Outcome = Listing | Extracted | Typed | Cut | Verdict | Manifest
STAGES: dict[type[Outcome], str] = {
    Listing: "source_files",
    Extracted: "extracted_documents",
    Typed: "typed_documents",
    Cut: "candidate_chunks",
    Verdict: "validated_chunks",
    Manifest: "chunks",
}
"""Each stage's asset, by the type of its outcome."""


def run_stages(run: Run) -> Iterator[Outcome]:
    """Each stage's outcome. A stage starts only when the caller asks for the next.

    No stage can run without those before it, so whatever is published has been listed and
    checked in this run.
    """
    try:
        yield from _stages(run)
    except RefusedError as refusal:
        if waiting := waiting_revocations(run.organization, run.baseline):
            refusal.args += (describe_waiting(waiting),)
        raise


def _stages(run: Run) -> Iterator[Outcome]:
    baseline, caches = run.baseline, run.caches
    run.observer.progress("Listing", 0, 0)
    # Listing is all Python and loading all Polars, so the two share the time.
    with ThreadPoolExecutor(1) as thread:
        loading = thread.submit(_load, baseline, caches)
        listing = list_files(run.organization, run.store.lake)
    yield listing

    yield (extracted := read_files(run, listing, loading.result()))

    typed, digest = make_catalogue(run, listing, extracted.files), listing.digest
    del listing, loading, extracted  # Each of these has a row for every file.
    may_lose = run.request.rebuild and run.request.allow_deletes
    yield (
        typed := Typed(without_lost_texts(typed.catalogue, caches.texts, may_lose), typed.access)
    )
    yield (cut := cut_texts(run, typed.catalogue))
    yield (verdict := validate(run, cut.catalogue, typed.access))

    manifest = publish(run, verdict)
    save_digest(run.store, digest)
    yield manifest


def _load(baseline: Baseline, caches: Caches) -> pl.DataFrame:
    """The cached readings, after all else that a run needs from the lake."""
    _ = baseline.catalogue, baseline.memory, caches.is_trusted and caches.candidates.index
    return cached_readings(caches)
