"""Where each document is on its way. It takes no lock and writes nothing, so a run may be on."""

from contextlib import ExitStack
from typing import Any

import polars as pl

from cenote_pipeline.errors import ConfigurationError, RefusedError
from cenote_pipeline.lake.attempts import last_attempt
from cenote_pipeline.lake.consumers import acknowledged
from cenote_pipeline.lake.families import with_members
from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.schemas import STATUS
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.lake.vectors import model_in, texts_without_vector, wanted_model
from cenote_pipeline.pipeline.access.remarks import held_lists, waiting_revocations
from cenote_pipeline.pipeline.changed_files import compare_files
from cenote_pipeline.pipeline.expansion.readings import cached_readings
from cenote_pipeline.pipeline.run import Observer, Request, Run, last_set_up, new_run
from cenote_pipeline.project.discovery import Project
from cenote_pipeline.reporting.concerns import remedy_for
from cenote_pipeline.reporting.troubles import troubles_of_runs
from cenote_pipeline.sources.listing import list_files

DOCUMENT_STAGES = ("uploaded", "extracted", "chunking", "embedding", "ready", "failed", "skipped")
_COLUMNS = ("document_id", "source_path", "stage", "error_code", "cause", "stale")


def describe_status(project: Project, name: str) -> dict[str, Any]:
    """The last run, the number of documents at each stage, and the failed ones."""
    state: dict[str, Any] = {
        "organization": name,
        **dict.fromkeys(("version", "paused", "last_run")),
        "documents_by_stage": dict.fromkeys(DOCUMENT_STAGES, 0),
        "documents_gone": 0,
        "consumers": {},
        "troubles": [],
        "failed": [],
        "held": [],
        "warnings": {},
        "revocations_waiting": [],
        "error": None,
    }
    try:
        store = OrganizationStore(project.lake, name)
    except ConfigurationError as bad_name:
        return state | {"error": str(bad_name)}
    live = store.live()
    consumers = acknowledged(store)
    documents = published = _published(store, live, consumers)
    organization = last_set_up(project, store)
    # Never started: it only says which cached results the next run would trust.
    run = new_run(store, organization, Request(), Observer(), ExitStack())
    try:
        documents = _today(run, list_files(organization, project.lake).files, published)
    except (RefusedError, ConfigurationError) as error:
        state["error"] = str(error)
        if not live and isinstance(error, RefusedError):
            documents = _read_so_far(run)
    state["documents_by_stage"].update(documents["stage"].value_counts().rows())
    gone = published.drop_nulls("text_key").join(documents, on="document_id", how="anti")
    failed = documents.filter(stage="failed").sort("source_path")
    last_run = (attempt := last_attempt(store)).last
    if state["error"] or (live and live.paused) or (last_run and last_run.message):
        state["revocations_waiting"] = waiting_revocations(organization, run.baseline)
    return state | {
        "held": held_lists(store, live),
        "warnings": live.warnings if live else {},
        "version": live.version if live else None,
        "paused": live.paused if live else None,
        "last_run": last_run and last_run.as_row(),
        "troubles": [trouble.text for trouble in troubles_of_runs(store, live, attempt)],
        "documents_gone": gone.height,
        "consumers": consumers,
        "failed": [_failure(row) for row in failed.iter_rows(named=True)],
    }


def _published(
    store: OrganizationStore, live: Manifest | None, consumers: dict[str, int]
) -> pl.DataFrame:
    """The live catalogue with each entry's `stage` and `cause`."""
    slowest = min(consumers.values(), default=live.version if live else 0)
    unseen = store.scan(live, "changes").filter(pl.col("version") > slowest)
    if live and (model := wanted_model(live)):
        texts = texts_without_vector(store, live, model_in(store, *model)).lazy()
        lacking = store.scan(live, "chunks").join(texts, "content_hash", "semi")
        unseen = pl.concat(rows.select("document_id") for rows in (unseen, lacking))
    waiting = unseen.select("document_id").unique().collect().to_series()
    is_waiting = (pl.col("status") == "ready") & pl.col("document_id").is_in(waiting.implode())
    entries = store.scan(live, "catalogue").with_columns(
        stage=pl.when(is_waiting).then(pl.lit("embedding")).otherwise("status"),
        cause=pl.col("error_message").str.strip_prefix(pl.col("source_path") + ": "),
    )
    return entries.collect()


def _today(run: Run, files: pl.DataFrame, published: pl.DataFrame) -> pl.DataFrame:
    """Today's files and the stored documents. One that is live as it is keeps that stage."""
    readings, largest = _readings(run), run.settings.max_file_mb * 1_000_000
    # A run saves its hashes only when it has read all. Remote files are not fetched for this.
    local = [source.name for source in run.organization.sources if not source.is_remote]
    may_open = pl.col("source").is_in(local if published.height or readings.height else [])
    may_open &= pl.col("size") <= largest
    files = compare_files(run.organization, run.store, files, published, may_open)
    same = files.filter("is_live")
    is_stored = pl.col("source").is_null() & ~pl.col("document_id").is_in(
        files["document_id"].implode()
    )
    # No container is opened here, so its members are shown as they were last published.
    is_member = pl.col("parent_id").is_not_null() & with_members(published, files["document_id"])
    kept = published.filter(
        is_stored | is_member | pl.col("document_id").is_in(same["document_id"].implode())
    )
    pending = _pending(files.remove("is_live"), readings, published)
    return pl.concat([kept.select(_COLUMNS), pending.select(_COLUMNS)])


def _pending(files: pl.DataFrame, readings: pl.DataFrame, published: pl.DataFrame) -> pl.DataFrame:
    """The stages of files that are not live as they are, from what the caches hold."""
    stage = pl.coalesce(
        pl.when(pl.col("error_code").is_not_null()).then(STATUS),
        pl.when("is_cut").then(pl.lit("chunking")),
        pl.when(pl.coalesce("text_key", "members_key").is_not_null()).then(pl.lit("extracted")),
        pl.lit("uploaded"),
    )
    has_text = published.drop_nulls("text_key")["document_id"].implode()
    return (
        files.join(readings, on=["file_hash", "hint"], how="left")
        .with_columns(pl.coalesce(name, f"{name}_right") for name in ("error_code", "cause"))
        .with_columns(stage=stage, stale=pl.col("document_id").is_in(has_text))
    )


def _read_so_far(run: Run) -> pl.DataFrame:
    """The texts of a first run whose folder is not known, each under its file's hash."""
    stage = pl.when("is_cut").then(pl.lit("chunking")).otherwise(pl.lit("extracted"))
    texts = _readings(run).drop_nulls("text_key")
    return texts.with_columns(document_id="file_hash", source_path="file_hash", stage=stage)


def _readings(run: Run) -> pl.DataFrame:
    """What the next run would not read again, and whether it has been cut under any settings."""
    storage = run.store.storage
    packs = storage.scan(storage.names("candidates"), "candidates")
    cut = packs.select("text_key").unique().collect().to_series().implode()
    return cached_readings(run.caches).select(
        "file_hash",
        "hint",
        "text_key",
        "members_key",
        "error_code",
        "cause",
        is_cut=pl.col("text_key").is_in(cut),
    )


def _failure(row: dict[str, Any]) -> dict[str, Any]:
    return {
        "source_path": row["source_path"],
        "error_code": row["error_code"],
        "error_message": f"{row['source_path']}: {row['cause']}",
        "remedy": remedy_for(row["error_code"], row["cause"]),
        "stale": row["stale"],
    }
