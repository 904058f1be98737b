"""The fourth stage: candidate chunks for each text that has none under today's settings."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from cenote_pipeline.errors import ReadError
from cenote_pipeline.lake.schemas import CUT_KEY, READING, SCHEMAS, from_tuples
from cenote_pipeline.pipeline.context_labels import with_context_labels
from cenote_pipeline.pipeline.resources import Baseline, Caches, Workers, milliseconds_since
from cenote_pipeline.pipeline.stages.typed_documents import complete_entries, encoded_texts
from cenote_pipeline.workers.tasks import CandidateRow, chunk_document

_NAMES = ("text_key", "chunk_ms", *CandidateRow.__struct_fields__)
_CUT = ("text_key", "context_labels", "source_path")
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
        catalogue = with_context_labels(catalogue, workers.settings.document_context)
        count, failures = _cut_missing(catalogue, caches, workers, log)
        chunked += count
        if not failures:
            break
        errors = pl.DataFrame(failures, ["text_key", "error_code", "cause"], orient="row")
        failed = catalogue.drop("error_code").join(errors.unique("text_key"), on="text_key")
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
    missing = catalogue.drop_nulls("text_key").select(*_CUT, "characters", key=CUT_KEY)
    missing = missing.join(
        caches.candidates.index,
        None,
        "anti",
        left_on="key",
        right_on="text_key",
        maintain_order="left",
    ).unique("key", keep="first", maintain_order=True)
    cuts = missing.select(_CUT).rows_by_key("text_key", include_key=True)
    texts = encoded_texts(caches.texts, missing)
    work = ((cut, (text, cut[1]), len(text)) for key, text in texts for cut in cuts[key])
    task = partial(chunk_document, workers.settings, workers.plugins)
    failures, done = [], 0
    with caches.candidates.writing():
        for results in workers.work_through(task, work):
            rows: list[tuple[Any, ...]] = []
            for (key, labels, path), result in results:
                if isinstance(result, ReadError):
                    failures.append((key, result.code, result.cause))
                    continue
                own, duration = result
                rows += [(key + (labels or ""), duration, *row) for row in own]
                log(
                    "chunk_generation_completed",
                    document=path,
                    chunks=[row[_REASON] for row in own].count(None),
                    duration_ms=duration,
                )
            caches.candidates.add(_frame(rows))
            workers.progress("Chunking", done := done + len(results), missing.height)
    return done, failures


def _frame(rows: list[tuple[Any, ...]]) -> pl.DataFrame:
    schema = SCHEMAS["candidates"]
    frame = from_tuples(rows, {name: schema[name] for name in _NAMES} | {"heading_path": pl.String})
    paths = pl.col("heading_path").str.json_decode(schema["heading_path"])
    return frame.with_columns(paths).select(schema.names())
