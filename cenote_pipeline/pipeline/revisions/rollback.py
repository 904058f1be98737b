"""Making an earlier version's texts live again."""

import polars as pl

from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.moves import last_labels
from cenote_pipeline.pipeline.revisions.kept_texts import as_in, revised
from cenote_pipeline.pipeline.run import Run
from cenote_pipeline.pipeline.stages.chunks import publish
from cenote_pipeline.pipeline.stages.typed_documents import HAS_TEXT
from cenote_pipeline.pipeline.stages.validated_chunks import validate
from cenote_pipeline.sources.labelling import LABEL_COLUMNS
from cenote_pipeline.sources.listing import list_files


def roll_back(run: Run, version: int) -> Manifest:
    """Make that version's texts and settings live as a new version, under today's labels."""
    target = run.store.manifest(version)
    run = as_in(run, target)
    entries = _relabelled(run, target)
    if run.organization.require_acl:
        entries = entries.filter(~HAS_TEXT | (pl.col("acl").list.len() > 0))
    verdict = validate(run, revised(run, entries), "rollback", restored_version=version)
    manifest = publish(run, verdict, paused="rollback")
    for warning in verdict.warnings:
        run.observer.notice(f"Warning: {warning}")
    return manifest


def _relabelled(run: Run, target: Manifest) -> pl.DataFrame:
    entries = run.store.scan(target, "catalogue").collect()
    labels = last_labels(run.store, target, entries, LABEL_COLUMNS)
    today = list_files(run.organization, run.store.lake, missing_ok=True).files
    for key in ("last_id", "document_id"):
        listed = today.select(pl.col("document_id").alias(key), *LABEL_COLUMNS)
        labels = labels.update(listed, on=key, include_nulls=True)
    return entries.update(labels, on="document_id", include_nulls=True)
