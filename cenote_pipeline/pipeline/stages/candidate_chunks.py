"""The fourth stage: candidate chunks for each text that has none under today's settings."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from cenote_pipeline.errors import ReadError
from cenote_pipeline.lake.schemas import READING, SCHEMAS, from_tuples
from cenote_pipeline.pipeline.resources import Baseline, Caches, Workers, milliseconds_since
from cenote_pipeline.pipeline.stages.typed_documents import complete_entries, encoded_texts
from cenote_pipeline.workers.tasks import CandidateRow, chunk_document

_NAMES = ("text_key", "chunk_ms", *CandidateRow.__struct_fields__)
_REASON = CandidateRow.__struct_fields__.index("reason")


@dataclass(frozen=True)
class Cut:
    catalogue: pl.DataFrame
    """With any failure of the chunker in it. The candidates are in the cache."""
    chunked: int
    milliseconds: float


def cut_texts(
    catalogue: pl.DataFrame,
    baseline: Baseline,
    caches: Caches,
    workers: Workers,
    log: Callable[..., None],
) -> Cut:
    started, chunked = time.perf_counter(), 0
    if not caches.is_trusted:
        caches.store.storage.collect(caches.store.storage.names("candidates"))
    # A document that fails falls back on its last good text, and if that fails too, on none.
    for keep_text in (True, False):
        count, failures = _cut_missing(catalogue, caches, workers, log)
        chunked += count
        if not failures:
            break
        errors = pl.DataFrame(failures, ["text_key", "error_code", "cause"], orient="row")
        failed = catalogue.drop("error_code").join(errors, on="text_key")
        failed = failed.with_columns(
            pl.lit(None, SCHEMAS["catalogue"][c]).alias(c) for c in READING
        )
        rest = catalogue.join(failed, on="document_id", how="anti")
        failed = complete_entries(failed, baseline, caches, workers, keep_text)
        catalogue = pl.concat([rest, failed]).sort("document_id")
    return Cut(catalogue, chunked, milliseconds_since(started))


def _cut_missing(
    catalogue: pl.DataFrame, caches: Caches, workers: Workers, log: Callable[..., None]
) -> tuple[int, list[tuple[str, str, str]]]:
    """How many texts were cut, and the key, the code and the cause of each that failed."""
    missing = catalogue.drop_nulls("text_key").select("text_key", "source_path", "characters")
    missing = missing.join(
        caches.candidates.index, on="text_key", how="anti", maintain_order="left"
    )
    paths: dict[str, str] = dict(missing.select("text_key", "source_path").iter_rows())
    work = ((key, text, len(text)) for key, text in encoded_texts(caches.texts, missing))
    task = partial(chunk_document, workers.settings, workers.plugins)
    failures, done = [], 0
    with caches.candidates.writing():
        for results in workers.work_through(task, work):
            rows: list[tuple[Any, ...]] = []
            for key, result in results:
                if isinstance(result, ReadError):
                    failures.append((key, result.code, result.cause))
                    continue
                own, duration = result
                rows += [(key, duration, *row) for row in own]
                log(
                    "chunk_generation_completed",
                    document=paths[key],
                    chunks=[row[_REASON] for row in own].count(None),
                    duration_ms=duration,
                )
            caches.candidates.add(_frame(rows))
            workers.progress("Chunking", done := done + len(results), len(paths))
    return done, failures


def _frame(rows: list[tuple[Any, ...]]) -> pl.DataFrame:
    schema = SCHEMAS["candidates"]
    frame = from_tuples(rows, {name: schema[name] for name in _NAMES} | {"heading_path": pl.String})
    paths = pl.col("heading_path").str.json_decode(schema["heading_path"])
    return frame.with_columns(paths).select(schema.names())
