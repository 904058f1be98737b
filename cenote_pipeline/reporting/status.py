"""Where each document is on its way. It takes no lock and writes nothing, so a run may be on."""

import json
from contextlib import suppress
from hashlib import sha256
from typing import Any

import polars as pl

from cenote_pipeline.errors import SKIPPED_CODES, ReadError, RefusedError
from cenote_pipeline.lake.consumers import acknowledged
from cenote_pipeline.lake.hashes import load_hashes
from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.packs import Packs
from cenote_pipeline.lake.partition import Partition
from cenote_pipeline.lake.statistics import read_runs
from cenote_pipeline.pipeline.listing import list_files
from cenote_pipeline.pipeline.run import as_last_run, set_up
from cenote_pipeline.pipeline.sources.drive import open_drive
from cenote_pipeline.project.discovery import Project
from cenote_pipeline.project.model import Organization
from cenote_pipeline.settings import SETTINGS

DOCUMENT_STAGES = ("uploaded", "extracted", "chunking", "embedding", "ready", "failed", "skipped")
_LAST_RUN = ("run_id", "started_at", "outcome", "message", "version", "duration_ms")
_COLUMNS = ("document_id", "source_path", "stage", "error_code", "cause", "stale")


def describe_status(project: Project, name: str) -> dict[str, Any]:
    """The last run, the number of documents at each stage, and the failed ones."""
    partition = Partition(project.lake, name)
    live = partition.live()
    consumers = acknowledged(partition)
    published = _published(partition, live, consumers)
    organization, note = set_up(as_last_run(project, partition), partition), None
    try:
        files = list_files(organization, project.lake, published).files
    except RefusedError as error:
        documents, note = published if live else _read_so_far(partition), str(error)
    else:
        documents = _today(partition, organization, live, files, published)
    stages = dict(documents["stage"].value_counts().rows())
    gone = published.drop_nulls("text_key").join(documents, on="document_id", how="anti")
    failed = documents.filter(stage="failed").sort("source_path")
    return {
        "organization": name,
        "version": live.version if live else None,
        "paused": live.held if live else None,
        "last_run": next(iter(read_runs(partition).select(_LAST_RUN).tail(1).to_dicts()), None),
        "documents": {stage: stages.get(stage, 0) for stage in DOCUMENT_STAGES},
        "documents_gone": gone.height,
        "consumers": consumers,
        "failed": [_failure(row) for row in failed.iter_rows(named=True)],
        "listing_error": note,
    }


def _published(
    partition: Partition, live: Manifest | None, consumers: dict[str, int]
) -> pl.DataFrame:
    """The live catalogue with each entry's `stage` and `cause`."""
    slowest = min(consumers.values(), default=live.version if live else 0)
    unseen = partition.scan(live, "changes").filter(pl.col("version") > slowest)
    waiting = unseen.select("document_id").unique().collect().to_series()
    is_waiting = (pl.col("status") == "ready") & pl.col("document_id").is_in(waiting.implode())
    entries = partition.scan(live, "catalogue").with_columns(
        stage=pl.when(is_waiting).then(pl.lit("embedding")).otherwise("status"),
        cause=pl.col("error_message").str.strip_prefix(pl.col("source_path") + ": "),
    )
    return entries.collect()


def _today(
    partition: Partition,
    organization: Organization,
    live: Manifest | None,
    files: pl.DataFrame,
    published: pl.DataFrame,
) -> pl.DataFrame:
    """Today's files and the stored documents. One that is live as it is keeps that stage."""
    readings = _readings(partition)
    files = files.join(load_hashes(partition), on=["document_id", "signature"], how="left")
    if live or readings.height:
        settings = organization.settings_with(live.overrides if live else {})
        files = _with_new_hashes(organization, files, settings.max_file_mb * 1_000_000)
    # A file that could not be opened has no hash on either side, and still failed.
    never_opened = pl.col("error_code_right").is_not_null() & pl.col("file_hash_right").is_null()
    same = files.join(published, on="document_id").filter(
        pl.col("error_code").is_null(),
        (pl.col("file_hash") == pl.col("file_hash_right"))
        | (pl.col("file_hash").is_null() & never_opened),
    )
    is_stored = pl.col("source").is_null() & ~pl.col("document_id").is_in(
        files["document_id"].implode()
    )
    kept = published.filter(is_stored | pl.col("document_id").is_in(same["document_id"].implode()))
    pending = _pending(files.join(same, on="document_id", how="anti"), readings, published)
    return pl.concat([kept.select(_COLUMNS), pending.select(_COLUMNS)])


def _pending(files: pl.DataFrame, readings: pl.DataFrame, published: pl.DataFrame) -> pl.DataFrame:
    """The stages of files that are not live as they are, from what the caches hold."""
    code = pl.col("error_code")
    stage = pl.coalesce(
        pl.when(code.is_in(SKIPPED_CODES)).then(pl.lit("skipped")),
        pl.when(code.is_not_null()).then(pl.lit("failed")),
        pl.when("is_cut").then(pl.lit("chunking")),
        pl.when(pl.col("text_key").is_not_null()).then(pl.lit("extracted")),
        pl.lit("uploaded"),
    )
    has_text = published.drop_nulls("text_key")["document_id"].implode()
    return (
        files.join(readings, on=["file_hash", "hint"], how="left")
        .with_columns(pl.coalesce(name, f"{name}_right") for name in ("error_code", "cause"))
        .with_columns(stage=stage, stale=pl.col("document_id").is_in(has_text))
    )


def _read_so_far(partition: Partition) -> pl.DataFrame:
    """The texts of a first run whose folder is not known, each under its file's hash."""
    stage = pl.when("is_cut").then(pl.lit("chunking")).otherwise(pl.lit("extracted"))
    texts = _readings(partition).drop_nulls("text_key")
    return texts.with_columns(document_id="file_hash", source_path="file_hash", stage=stage)


def _readings(partition: Partition) -> pl.DataFrame:
    """What the readers have made of each file hash and hint, and whether it has been cut."""
    recipes = (folder.name for folder in (partition.state / "candidates").glob("*"))
    cut = [
        key for name in recipes for key in Packs(partition, "candidates", name).index["text_key"]
    ]
    texts = Packs(partition, "texts").scan()
    rows = texts.select("file_hash", "hint", "text_key", "error_code", "cause")
    rows = rows.unique(["file_hash", "hint"], keep="last")
    return rows.with_columns(is_cut=pl.col("text_key").is_in(cut)).collect()


def _with_new_hashes(organization: Organization, files: pl.DataFrame, largest: int) -> pl.DataFrame:
    """A run saves its hashes only when it has read all. Remote files are not fetched for this."""
    drives = {s.name: open_drive(s) for s in organization.sources if not s.is_remote}
    unknown = files.filter(
        pl.col("file_hash").is_null(),
        pl.col("error_code").is_null(),
        pl.col("size") <= largest,
        pl.col("source").is_in(list(drives)),
    )
    hashes = []
    for key, source, path, location in unknown.select(
        "document_id", "source", "source_path", "location"
    ).iter_rows():
        with suppress(OSError, ReadError):
            data = drives[source].read(json.loads(location) if location else path)
            hashes.append((key, sha256(data).hexdigest()))
    schema = {"document_id": pl.String, "file_hash": pl.String}
    return files.update(pl.DataFrame(hashes, schema, orient="row"), on="document_id")


def _failure(row: dict[str, Any]) -> dict[str, Any]:
    """A reader's message is a cause, and then a remedy if the reader knows one."""
    code = row["error_code"]
    cause, _, remedy = row["cause"].partition(". ")
    if not remedy and code in SETTINGS:
        remedy = f"Raise {code}, or exclude the file."
    elif not remedy:
        remedy = "Mend the plug-in." if code == "plugin" else "Save it anew, or exclude it."
    return {
        "source_path": row["source_path"],
        "error_code": code,
        "cause": cause.removesuffix(".") + ".",
        "remedy": remedy,
        "stale": row["stale"],
    }
