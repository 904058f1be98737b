"""Versions that are made from kept texts, and not from the sources: what they all share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import polars as pl

from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.memory import Memory
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.pipeline.access.decision import Access
from cenote_pipeline.pipeline.run import Observer, Request, Run, as_last_run, open_run
from cenote_pipeline.pipeline.stages.candidate_chunks import cut_texts
from cenote_pipeline.pipeline.stages.chunks import publish
from cenote_pipeline.pipeline.stages.typed_documents import carry_over
from cenote_pipeline.pipeline.stages.validated_chunks import validate
from cenote_pipeline.project.discovery import Project
from cenote_pipeline.settings import MODEL_SETTINGS, SETTINGS

_CHUNK_SETTINGS = (
    *("chunk_size", "chunk_overlap", "min_chunk_size", "merge_below"),
    *("tokenizer", "dedup_scope", "document_context", "table_rows"),
)
_NOT_REPEATED = {"workers": None, "dask_scheduler": None}
"""The last run's cluster may be gone, and a revision has no flag to name another."""


@contextmanager
def open_revision(project: Project, name: str, observer: Observer | None = None) -> Iterator[Run]:
    """A run with the live version's settings and `cenote.yaml`, wherever it is started."""
    project = as_last_run(project, OrganizationStore(project.lake, name))
    with open_run(project, name, Request(allow_deletes=True, reads_sources=False), observer) as run:
        model = {name: getattr(run.settings, name) for name in MODEL_SETTINGS}
        settings = run.organization.settings_with(run.overrides | model | _NOT_REPEATED)
        run = replace(run, settings=settings)
        yield as_in(run, live) if (live := run.baseline.manifest) else run


def as_in(run: Run, version: Manifest) -> Run:
    """The run with that version's flags and the settings that its chunks were cut with.

    The model stays the live version's: only a run changes it.
    """
    live = run.baseline.manifest or version
    sources = dict.fromkeys(_CHUNK_SETTINGS, version) | dict.fromkeys(MODEL_SETTINGS, live)
    settings = {key: of.settings.get(key, SETTINGS[key]["default"]) for key, of in sources.items()}
    flags = {key: value for key, value in version.overrides.items() if key not in MODEL_SETTINGS}
    flags |= {key: value for key, value in live.overrides.items() if key in MODEL_SETTINGS}
    return replace(run, settings=replace(run.settings, **settings), overrides=flags)


def revised(run: Run, kept: pl.DataFrame, *new: pl.DataFrame) -> pl.DataFrame:
    """A catalogue of entries of kept versions and of new ones, with every text cut."""
    return cut_texts(run, pl.concat([carry_over(run, kept), *new]).sort("document_id")).catalogue


def publish_revision(
    run: Run,
    catalogue: pl.DataFrame,
    made_by: str,
    memory: Memory,
    erasing: list[str] | None = None,
) -> Manifest:
    """A pause stays until a manual run."""
    live, verdict = run.baseline.manifest, validate(run, catalogue, Access(memory), made_by)
    return publish(run, verdict, live.paused if live else None, erasing)
