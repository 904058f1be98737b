"""The fourth stage: candidate chunks for each text that has none under today's settings."""

import operator
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from cenote_pipeline.errors import ReadError
from cenote_pipeline.lake.access_lists import readers_of_both
from cenote_pipeline.lake.rows import without_text
from cenote_pipeline.lake.rows_by_text import LARGE_CHARACTERS
from cenote_pipeline.lake.schemas import CUT_KEY, READING, conform
from cenote_pipeline.pipeline.candidate_rows import (
    CutText,
    PackedText,
    candidate_frame,
    chunk_into_pack,
)
from cenote_pipeline.pipeline.context_labels import with_context_labels
from cenote_pipeline.pipeline.resources import Caches, Workers, encoded_texts, milliseconds_since
from cenote_pipeline.pipeline.run import Run
from cenote_pipeline.pipeline.stages.typed_documents import (
    with_last_good,
    with_text_before,
    with_version_ids,
)
from cenote_pipeline.workers.tasks import chunk_document


class _Missing(NamedTuple):
    text_key: str
    cut_key: str
    context_labels: str | None
    source_path: str
    characters: int


@dataclass(frozen=True)
class Cut:
    catalogue: pl.DataFrame
    """With any failure of the chunker in it. The candidates are in the cache."""
    chunked: int
    milliseconds: float


def cut_texts(run: Run, catalogue: pl.DataFrame) -> Cut:
    started, store = time.perf_counter(), run.store
    if not run.caches.is_trusted:
        store.storage.collect(store.storage.names("candidates"))
    catalogue = with_context_labels(catalogue, run.settings.document_context)
    chunked, failures = _cut_missing(catalogue, run)
    failed = pl.concat([_failed(catalogue, failures), _without_chunks(run, catalogue)])
    if failed.height:
        kept = with_context_labels(_on_last_good(run, failed), run.settings.document_context)
        count, failures = _cut_missing(kept, run)
        is_lost = (
            pl.col("text_key").is_in([key for key, _, _ in failures]) | pl.col("acl").is_null()
        )
        kept = without_text(kept, is_lost, "", pl.lit(""))
        kept = conform(with_version_ids(kept, run.baseline.catalogue), "catalogue")
        rest = catalogue.join(kept, on="document_id", how="anti")
        catalogue, chunked = pl.concat([rest, kept]).sort("document_id"), chunked + count
    return Cut(catalogue, chunked, milliseconds_since(started))


def _failed(catalogue: pl.DataFrame, failures: list[tuple[str, str, str]]) -> pl.DataFrame:
    columns = dict.fromkeys(("text_key", "error_code", "cause"), pl.String)
    errors = pl.DataFrame(failures, columns, orient="row").unique("text_key")
    return catalogue.drop("error_code").join(errors, on="text_key")


def _without_chunks(run: Run, catalogue: pl.DataFrame) -> pl.DataFrame:
    """The documents that had chunks, and of whose new text all is rejected."""
    previous, key = run.baseline.catalogue, ["document_id", "text_key"]
    edited = catalogue.drop_nulls(["text_key", "source"]).join(previous, key, "anti")
    edited = edited.join(previous, "document_id", "semi").with_columns(cut_key=CUT_KEY)
    if edited.height:
        rows = run.caches.candidates.scan().filter(pl.col("reason").is_null())
        rows = rows.filter(pl.col("text_key").is_in(edited["cut_key"].implode()))
        cut = rows.select(cut_key="text_key").unique().collect(engine="streaming")
        edited = edited.join(cut, "cut_key", "anti")
    edited = with_text_before(run, edited)
    cause = "It had text, and now all of it is rejected. `explain` says why."
    return edited.drop("cut_key", "error_code").with_columns(
        error_code=pl.lit("no_text"), cause=pl.lit(cause)
    )


def _on_last_good(run: Run, failed: pl.DataFrame) -> pl.DataFrame:
    """The lists were decided for the new texts, so an old one gets no reader that it lacked."""
    cleared = (pl.lit(None, failed.schema[name]).alias(name) for name in READING)
    entries = with_last_good(run, failed.with_columns(cleared))
    acl = pl.when("stale").then(readers_of_both("acl", "last_acl")).otherwise("acl")
    return entries.with_columns(acl=acl)


def _cut_missing(catalogue: pl.DataFrame, run: Run) -> tuple[int, list[tuple[str, str, str]]]:
    """How many texts were cut, and the key, the code and the cause of each that failed."""
    caches, workers = run.caches, run.workers
    missing = catalogue.drop_nulls("text_key").with_columns(cut_key=CUT_KEY)
    is_cut = pl.col("cut_key").is_in(caches.candidates.index["text_key"].implode())
    missing = missing.select(_Missing._fields).remove(is_cut)
    missing = missing.unique("cut_key", keep="first", maintain_order=True)
    failures, done = [], 0
    with caches.candidates.writing():
        for results in workers.work_through(operator.call, _tasks(missing, caches, workers)):
            cuts = []
            for text, result in results:
                if isinstance(result, ReadError):
                    failures.append((text.text_key, result.code, result.cause))
                    continue
                if isinstance(result, PackedText):
                    caches.candidates.add_pack(result.pack, pl.Series([text.cut_key]))
                    chunks, duration = result.chunks, result.milliseconds
                else:
                    cuts.append(cut := CutText(text.cut_key, *result))
                    chunks, duration = cut.count_chunks(), cut.milliseconds
                path = text.source_path
                run.log(
                    "chunk_generation_completed", document=path, chunks=chunks, duration_ms=duration
                )
            caches.candidates.add(candidate_frame(cuts))
            workers.progress("Chunking", done := done + len(results), missing.height)
    return done, failures


def _tasks(
    missing: pl.DataFrame, caches: Caches, workers: Workers
) -> Iterator[tuple[_Missing, Callable[[], Any], int]]:
    """Each text's own call, so that large and small ones share the workers."""
    by_text = missing.rows_by_key("text_key", include_key=True)
    terms = workers.settings, workers.plugins
    for key, encoded in encoded_texts(caches.texts, missing):
        for text in map(_Missing._make, by_text[key]):
            given = encoded, text.context_labels
            if text.characters < LARGE_CHARACTERS:
                yield text, partial(chunk_document, *terms, given), len(encoded)
            else:
                yield text, partial(chunk_into_pack, *terms, text.cut_key, given), text.characters
