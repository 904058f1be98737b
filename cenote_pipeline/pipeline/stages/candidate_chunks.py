"""The fourth stage: candidate chunks for each text that has none under today's settings."""

import shutil
from functools import partial
from typing import Any

import polars as pl

from cenote_pipeline.errors import ReadError
from cenote_pipeline.lake.schemas import READING, SCHEMAS, from_tuples
from cenote_pipeline.pipeline.run import Run
from cenote_pipeline.pipeline.stages.typed_documents import complete_entries, encoded_texts
from cenote_pipeline.workers.pool import work_through
from cenote_pipeline.workers.tasks import CandidateRow, chunk_document

_NAMES = ("text_key", "chunk_ms", *CandidateRow.__struct_fields__)
_REASON = CandidateRow.__struct_fields__.index("reason")


def cut_texts(run: Run, catalogue: pl.DataFrame) -> pl.DataFrame:
    """Cache the candidates, and give the catalogue with any failure of the chunker in it."""
    if run.request.rebuild:
        shutil.rmtree(run.store.state / "candidates", ignore_errors=True)
    # A document that fails falls back on its last good text, and if that fails too, on none.
    for keep_text in (True, False):
        if not (failures := _cut_missing(run, catalogue)):
            break
        errors = pl.DataFrame(failures, ["text_key", "error_code", "cause"], orient="row")
        failed = catalogue.drop("error_code").join(errors, on="text_key")
        failed = failed.with_columns(
            pl.lit(None, SCHEMAS["catalogue"][c]).alias(c) for c in READING
        )
        rest = catalogue.join(failed, on="document_id", how="anti")
        catalogue = pl.concat([rest, complete_entries(run, failed, keep_text)]).sort("document_id")
    return catalogue


def _cut_missing(run: Run, catalogue: pl.DataFrame) -> list[tuple[str, str, str]]:
    missing = catalogue.drop_nulls("text_key").select("text_key", "source_path", "characters")
    missing = missing.join(run.candidates.index, on="text_key", how="anti", maintain_order="left")
    paths: dict[str, str] = dict(missing.select("text_key", "source_path").iter_rows())
    work = ((key, text, len(text)) for key, text in encoded_texts(run.texts, missing))
    task = partial(chunk_document, run.settings, run.organization.plugins)
    failures, done = [], 0
    with run.candidates.writing():
        for results in work_through(run.pool, task, work):
            rows: list[tuple[Any, ...]] = []
            for key, result in results:
                if isinstance(result, ReadError):
                    failures.append((key, result.code, result.cause))
                    continue
                own, duration = result
                rows += [(key, duration, *row) for row in own]
                run.log(
                    "chunk_generation_completed",
                    document=paths[key],
                    chunks=[row[_REASON] for row in own].count(None),
                    duration_ms=duration,
                )
            run.candidates.add(_frame(rows))
            run.figures["documents_chunked"] += len(results)
            run.observer.progress("Chunking", done := done + len(results), len(paths))
    return failures


def _frame(rows: list[tuple[Any, ...]]) -> pl.DataFrame:
    schema = SCHEMAS["candidates"]
    frame = from_tuples(rows, {name: schema[name] for name in _NAMES} | {"heading_path": pl.String})
    paths = pl.col("heading_path").str.json_decode(schema["heading_path"])
    return frame.with_columns(paths).select(schema.names())
