"""Versions that are made from kept texts, and not from the sources: rollback and purge."""

import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from cenote_pipeline.errors import ConfigurationError
from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.partition import Partition
from cenote_pipeline.lake.retention import scan_history
from cenote_pipeline.pipeline.catalogue import HAS_TEXT, carry_over
from cenote_pipeline.pipeline.cutting import cut_texts
from cenote_pipeline.pipeline.listing import list_files
from cenote_pipeline.pipeline.publishing import publish, validate
from cenote_pipeline.pipeline.run import Observer, Request, Run, as_last_run, open_run
from cenote_pipeline.pipeline.sources.labelling import LABEL_COLUMNS
from cenote_pipeline.project.discovery import Project

_CHUNK_SETTINGS = (
    *("chunk_size", "chunk_overlap", "min_chunk_size", "merge_below"),
    *("tokenizer", "dedup_scope"),
)


@dataclass(frozen=True)
class Purge:
    version: int
    returning: list[str]
    """Purged paths that are still in a source, so that the next run brings them back."""
    copies: list[str]
    """Other live documents that have the same text."""


@contextmanager
def open_revision(project: Project, name: str, observer: Observer | None = None) -> Iterator[Run]:
    """A run with the live version's settings and `cenote.yaml`, wherever it is started."""
    project = as_last_run(project, Partition(project.lake, name))
    with open_run(project, name, Request(allow_deletes=True), observer) as run:
        if run.base:
            _adopt(run, run.base)
        yield run


def revise(
    run: Run,
    catalogue: pl.DataFrame,
    made_by: str,
    held: str | None = None,
    erasing: list[str] | None = None,
) -> Manifest:
    """Chunk, check and publish these entries. A hold stays until a manual run."""
    verdict = validate(run, cut_texts(run, catalogue.sort("document_id")), made_by)
    return publish(run, verdict, held or (run.base.held if run.base else None), erasing)


def roll_back(run: Run, version: int) -> Manifest:
    """Make that version's texts and settings live as a new version, under today's labels."""
    partition, target = run.partition, run.partition.manifest(version)
    _adopt(run, target)
    run.overrides = target.overrides
    labels = ["document_id", *LABEL_COLUMNS]
    entries = partition.scan(target, "catalogue").collect()
    for later in map(partition.manifest, (v for v in partition.versions() if v > version)):
        last = partition.scan(later, "catalogue").select(labels).collect()
        entries = entries.update(last, on="document_id", include_nulls=True)
    today = list_files(run.organization, partition.lake, run.previous, missing_ok=True).files
    entries = entries.update(today.select(labels), on="document_id", include_nulls=True)
    if run.organization.require_acl:
        entries = entries.filter(~HAS_TEXT | (pl.col("acl").list.len() > 0))
    held = f"It was rolled back to version {version}. A manual run ends the pause."
    return revise(run, carry_over(run, entries), f"rollback to {version}", held)


def purge_document(run: Run, path: str) -> Purge:
    """Delete the document, and erase its text from every version and cache."""
    history = scan_history(run.partition)
    history = history.select("document_id", "document_version_id", "source_path", "text_key")
    entries = history.unique().collect()
    own = entries.filter(source_path=_source_path(run, path, entries["source_path"]))
    if own.is_empty():
        raise ConfigurationError(
            f"No kept version of {run.organization.name} has a document {path}. "
            "Give its source_path, as the documents table has it."
        )
    live = run.previous.join(own, on="document_id", how="anti")
    # The same text under a name that is gone is this document before a rename.
    gone = entries.join(live, on="document_id", how="anti")
    while True:
        ids = gone.join(own, on="text_key", how="semi")["document_id"].append(own["document_id"])
        if (wider := gone.filter(pl.col("document_id").is_in(ids.implode()))).height == own.height:
            break
        own = wider
    return _purge(run, live, own)


def purge_document_version(run: Run, document_version_id: str) -> Purge:
    """As `purge_document`, for one version of a document, whether or not it is the live one."""
    own = scan_history(run.partition).filter(document_version_id=document_version_id).collect()
    if own.is_empty():
        name = run.organization.name
        raise ConfigurationError(f"{name} has no document version {document_version_id}.")
    return _purge(run, run.previous.join(own, on="document_version_id", how="anti"), own)


def purge_organization(run: Run) -> Purge:
    """Delete every document and erase every text. Only `changes` stays, for the consumers."""
    verdict = validate(run, run.previous.clear(), "purge", purged=True)
    manifest = publish(run, verdict, "It was purged. A manual run brings it back.", erasing=[])
    return Purge(manifest.version, [], [])


def _purge(run: Run, live: pl.DataFrame, erased: pl.DataFrame) -> Purge:
    versions = erased["document_version_id"].drop_nulls().unique().sort().to_list()
    manifest = revise(run, carry_over(run, live), "purge", erasing=versions)
    copies = live.join(erased, on="text_key", how="semi")["source_path"]
    return Purge(manifest.version, _still_there(run, erased, live), sorted(copies))


def _still_there(run: Run, erased: pl.DataFrame, live: pl.DataFrame) -> list[str]:
    unlabelled = replace(run.organization, sidecars=False)
    files = list_files(unlabelled, run.partition.lake, live, missing_ok=True).files
    files = files.join(erased, on="document_id", how="semi").join(
        live, on="document_id", how="anti"
    )
    return sorted(files["source_path"])


def _source_path(run: Run, path: str, known: pl.Series) -> str:
    """The path as it is given, or else as the path of a file in a source."""
    file = Path(path).resolve()
    forms = [path] + [
        source.source_path(file.relative_to(source.location).as_posix())
        for source in run.organization.sources
        if file.is_relative_to(source.location)
    ]
    return next((p for form in forms if (p := unicodedata.normalize("NFC", form)) in known), path)


def _adopt(run: Run, manifest: Manifest) -> None:
    run.settings = replace(run.settings, **{key: manifest.settings[key] for key in _CHUNK_SETTINGS})
