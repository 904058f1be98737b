"""The fourth stage: candidate chunks for each text that has none under today's settings."""

import shutil
from functools import partial

import polars as pl

from cenote_pipeline.errors import ReadError
from cenote_pipeline.lake.packs import Packs
from cenote_pipeline.lake.schemas import READING, SCHEMAS, frame_of
from cenote_pipeline.pipeline.catalogue import encoded_texts, settle
from cenote_pipeline.pipeline.run import Run
from cenote_pipeline.pipeline.workers.pool import work_through
from cenote_pipeline.pipeline.workers.tasks import chunk_document


def cut_texts(run: Run, catalogue: pl.DataFrame) -> pl.DataFrame:
    """Cache the candidates, and give the catalogue with any failure of the chunker in it."""
    if run.request.rebuild:
        shutil.rmtree(run.partition.state / "candidates", ignore_errors=True)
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
        catalogue = pl.concat([rest, settle(run, failed, keep_text)]).sort("document_id")
    return catalogue


def _cut_missing(run: Run, catalogue: pl.DataFrame) -> list[tuple[str, str, str]]:
    candidates = Packs(run.partition, "candidates", run.recipes.chunking)
    missing = catalogue.drop_nulls("text_key").select("text_key", "source_path", "characters")
    missing = missing.join(candidates.index, on="text_key", how="anti", maintain_order="left")
    paths: dict[str, str] = dict(missing.select("text_key", "source_path").iter_rows())
    work = ((key, (key, text), len(text)) for key, text in encoded_texts(run.texts, missing))
    task = partial(chunk_document, run.settings, run.organization.plugins)
    failures, done = [], 0
    with candidates.writing():
        for results in work_through(run.pool, task, work):
            failures += [(key, r.code, r.cause) for key, r in results if isinstance(r, ReadError)]
            rows = _parse(b"".join(lines for _, lines in results if isinstance(lines, bytes)))
            candidates.add(rows)
            _log(run, rows, paths)
            run.figures["documents_chunked"] += len(results)
            run.observer.progress("Chunking", done := done + len(results), len(paths))
    return failures


def _parse(lines: bytes) -> pl.DataFrame:
    if not lines:
        return frame_of([], "candidates")
    return pl.read_ndjson(lines, schema=SCHEMAS["candidates"])


def _log(run: Run, rows: pl.DataFrame, paths: dict[str, str]) -> None:
    totals = rows.group_by("text_key").agg(pl.col("reason").null_count(), pl.first("chunk_ms"))
    for key, chunks, duration in totals.iter_rows():
        run.log(
            "chunk_generation_completed", document=paths[key], chunks=chunks, duration_ms=duration
        )
