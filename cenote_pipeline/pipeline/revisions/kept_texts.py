"""Versions that are made from kept texts, and not from the sources: what they all share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import polars as pl

from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.pipeline.run import Observer, Request, Run, as_last_run, open_run
from cenote_pipeline.pipeline.stages.candidate_chunks import cut_texts
from cenote_pipeline.pipeline.stages.chunks import publish, validate
from cenote_pipeline.project.discovery import Project

_CHUNK_SETTINGS = (
    *("chunk_size", "chunk_overlap", "min_chunk_size", "merge_below"),
    *("tokenizer", "dedup_scope"),
)
_NOT_REPEATED = {"workers": None, "dask_scheduler": None}
"""The last run's cluster may be gone, and a revision has no flag to name another."""


@contextmanager
def open_revision(project: Project, name: str, observer: Observer | None = None) -> Iterator[Run]:
    """A run with the live version's settings and `cenote.yaml`, wherever it is started."""
    project = as_last_run(project, OrganizationStore(project.lake, name))
    with open_run(project, name, Request(allow_deletes=True), observer) as run:
        run.settings = run.organization.settings_with(run.overrides | _NOT_REPEATED)
        if run.base:
            adopt_settings(run, run.base)
        yield run


def adopt_settings(run: Run, manifest: Manifest) -> None:
    run.settings = replace(run.settings, **{key: manifest.settings[key] for key in _CHUNK_SETTINGS})


def publish_entries(
    run: Run, catalogue: pl.DataFrame, made_by: str, erasing: list[str] | None = None
) -> Manifest:
    """Chunk, check and publish these entries. A pause stays until a manual run."""
    verdict = validate(run, cut_texts(run, catalogue.sort("document_id")), made_by)
    return publish(run, verdict, run.base.paused if run.base else None, erasing)
