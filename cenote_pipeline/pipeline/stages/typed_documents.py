"""The third stage: one entry for each document, with its type, its status and its labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import polars as pl

from cenote_pipeline.errors import ReadError, RefusedError
from cenote_pipeline.lake.ids import make_ids
from cenote_pipeline.lake.rows_by_text import RowsByText
from cenote_pipeline.lake.schemas import READING, STATUS, conform, frame_of
from cenote_pipeline.pipeline.resources import Baseline, Caches, Workers
from cenote_pipeline.workers.tasks import refine_text

HAS_TEXT = pl.col("text_key").is_not_null()


@dataclass(frozen=True)
class Typed:
    catalogue: pl.DataFrame


def make_catalogue(
    files: pl.DataFrame, baseline: Baseline, caches: Caches, workers: Workers
) -> Typed:
    """The entries for today's files, and for the documents stored through the library."""
    stored = baseline.catalogue.filter(pl.col("source").is_null())
    stored = carry_over(stored.join(files, on="document_id", how="anti"), baseline, caches, workers)
    files = files.with_columns(organization_id=pl.lit(baseline.store.organization))
    entries = complete_entries(files, baseline, caches, workers)
    return Typed(pl.concat([entries, stored]).sort("document_id"))


def carry_over(
    entries: pl.DataFrame, baseline: Baseline, caches: Caches, workers: Workers
) -> pl.DataFrame:
    """Entries of a kept version whose files are not read again, after any new step."""
    refined = _apply_new_steps(entries.filter(HAS_TEXT), baseline, caches, workers)
    refined = conform(refined, "catalogue")
    if lost := sorted(set(entries.filter(HAS_TEXT)["source_path"]) - set(refined["source_path"])):
        raise RefusedError(f"A step fails on the kept text of {lost[0]}. Mend it, or purge that.")
    return pl.concat([refined, entries.filter(~HAS_TEXT)])


def complete_entries(
    entries: pl.DataFrame,
    baseline: Baseline,
    caches: Caches,
    workers: Workers,
    keep_text: bool = True,
) -> pl.DataFrame:
    """Complete entries that have either a reading, or an `error_code` and a `cause`."""
    code = pl.col("error_code")
    entries = entries.with_columns(
        status=STATUS,
        held_for=None,
        held_from=None,
        context_labels=None,
        error_message=pl.format("{}: {}", "source_path", "cause"),
    )
    # A document without an access list must not stay live, open to all, as a stale one would.
    failed = entries.filter(pl.lit(keep_text), pl.col("status") == "failed", code != "no_acl")
    if failed.height:
        last_good = _apply_new_steps(
            _last_good(baseline.catalogue, failed), baseline, caches, workers
        )
        entries = entries.update(last_good.select("document_id", *READING), on="document_id")
    entries = entries.with_columns(stale=HAS_TEXT & code.is_not_null())
    return conform(_with_version_ids(entries, baseline.catalogue), "catalogue")


def _with_version_ids(entries: pl.DataFrame, previous: pl.DataFrame) -> pl.DataFrame:
    """Looking up the ids of unchanged documents is far quicker than making them again."""
    key = [pl.col("document_id"), pl.coalesce("text_file_hash", "file_hash").alias("bytes")]
    known = previous.select(*key, "document_version_id")
    rows = entries.select(key).join(known, ["document_id", "bytes"], "left", maintain_order="left")
    ids = rows["document_version_id"]
    new = rows[places := ids.is_null().arg_true()]
    return entries.with_columns(ids.scatter(places, make_ids(new["document_id"], new["bytes"])))


def _last_good(previous: pl.DataFrame, failed: pl.DataFrame) -> pl.DataFrame:
    """What each failed file last gave: under its path, or else under the name that it had."""
    texts = previous.filter(HAS_TEXT)
    renamed = failed.join(previous, on="document_id", how="anti").select("document_id", "file_hash")
    moved = renamed.join(texts.filter("stale").drop("document_id"), on="file_hash")
    stayed = texts.join(failed, on="document_id", how="semi")
    return pl.concat([stayed, moved.select(texts.columns).sort("source_path")]).unique(
        "document_id", keep="first"
    )


def encoded_texts(texts: RowsByText, entries: pl.DataFrame) -> Iterator[tuple[str, bytes]]:
    """The key and the document of each distinct text, a few megabytes at a time."""
    distinct = entries.filter(HAS_TEXT).unique("text_key", keep="first", maintain_order=True)
    sized = distinct.select("text_key", "characters", batch=pl.col("characters").cum_sum() // 10**7)
    batches = sized.partition_by("batch", maintain_order=True)
    for batch, rows in zip(batches, texts.get_each(batches), strict=True):
        found = dict(zip(rows["text_key"].to_list(), rows["document"].to_list(), strict=True))
        yield from ((key, found[key]) for key in batch["text_key"] if key in found)


def _apply_new_steps(
    entries: pl.DataFrame, baseline: Baseline, caches: Caches, workers: Workers
) -> pl.DataFrame:
    """Kept texts after the steps, if any is new. One that a step fails on is not kept."""
    live = baseline.manifest
    if entries.is_empty() or not live or set(caches.keys.steps) <= set(live.steps):
        return entries
    task = partial(refine_text, workers.plugins)
    work = ((key, text, len(text)) for key, text in encoded_texts(caches.texts, entries))
    refined = []
    with caches.texts.writing():
        for results in workers.work_through(task, list(work)):
            done = [(key, row) for key, row in results if not isinstance(row, ReadError)]
            caches.texts.add(rows := frame_of([row for _, row in done], "texts"))
            keys = pl.Series([key for key, _ in done], dtype=pl.String)
            refined.append(rows.select(READING).drop("text_file_hash").with_columns(before=keys))
    kept = entries.drop(set(READING) - {"text_file_hash", "text_key"}).rename(
        {"text_key": "before"}
    )
    return kept.join(pl.concat(refined), on="before") if refined else entries.clear()
