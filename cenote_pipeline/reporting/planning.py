"""What a run would do. The stages fill the caches as in a run, and stop short of publishing."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
from msgspec.structs import replace

from cenote_pipeline.lake.access_lists import groups_in_words
from cenote_pipeline.lake.families import with_containers
from cenote_pipeline.lake.retention import drop_drafts, drop_versions
from cenote_pipeline.lake.schemas import HAS_TEXT
from cenote_pipeline.lake.storage import open_lake
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.lake.vectors import model_in, texts_without_vector
from cenote_pipeline.pipeline.checks import CHECKS
from cenote_pipeline.pipeline.run import Observer, Request, Run, new_run, set_up
from cenote_pipeline.pipeline.sequence import STAGES, run_stages
from cenote_pipeline.pipeline.stages.candidate_chunks import Cut
from cenote_pipeline.pipeline.stages.validated_chunks import Verdict
from cenote_pipeline.project.discovery import Project
from cenote_pipeline.sources.listing import Listing

_NOT_PLANNED = ("workers", "dask_scheduler", "keep_versions")


def plan_run(
    project: Project,
    name: str,
    request: Request,
    price: float | None = None,
    observer: Observer | None = None,
) -> dict[str, Any]:
    """`price` is that of a million tokens. Raises `RefusedError` where no draft can be made."""
    with _open_dry_run(project, name, request, observer or Observer()) as run:
        listing, _, _, cut, verdict = islice(run_stages(run), len(STAGES) - 1)
        assert (
            isinstance(listing, Listing) and isinstance(cut, Cut) and isinstance(verdict, Verdict)
        )
        live = run.baseline.manifest
        changes = run.baseline.changes_to(verdict.draft)
        if name_of_model := run.settings.embedding_model:
            model = model_in(run.store, name_of_model, run.settings.embedding_url)
            tokens = texts_without_vector(run.store, verdict.draft, model)["token_count"]
            changes = replace(
                changes, needs_embedding=len(tokens), tokens_to_embed=int(tokens.sum())
            )
        return {
            "organization": name,
            "version": live.version if live else None,
            "would_publish": run.baseline.is_replaced_by(verdict.draft) and not verdict.refusal,
            "error": " ".join(verdict.refusal) or None,
            "warnings": _warnings(verdict, _newly_read(run.baseline.catalogue, cut.catalogue)),
            "settings_changed": _settings_changed(run),
            "files_excluded": listing.excluded_files,
            "folders_excluded": listing.excluded_folders,
            **_documents(run.baseline.catalogue, cut.catalogue),
            "chunks": verdict.draft.chunks,
            **changes.as_columns(),
            "cost": None if price is None else changes.tokens_to_embed * price / 1e6,
        }


@contextmanager
def _open_dry_run(
    project: Project, name: str, request: Request, observer: Observer
) -> Iterator[Run]:
    """As `open_run`, but without the repair, which writes to the table folders, and with no log."""
    store = OrganizationStore(project.lake, name)
    live, organization = store.live(), set_up(project, store)
    with ExitStack() as resources:
        if not store.storage.exists():  # State in the lake would put it on the schedule.
            folder = resources.enter_context(TemporaryDirectory(prefix="cenote-plan-"))
            store.storage = open_lake(Path(folder)).organization(store.organization)
        resources.enter_context(store.lock(observer.notice))
        run = new_run(store, organization, request, observer, resources)
        resources.callback(drop_drafts, store)
        if live and live.purged:  # Keeps every version, and erases the texts that were just read.
            resources.callback(drop_versions, store, live.version)
        resources.callback(store.storage.collect, [run.log_name])
        yield run


def _documents(previous: pl.DataFrame, catalogue: pl.DataFrame) -> dict[str, int]:
    old, new = (entries.filter(HAS_TEXT) for entries in (previous, catalogue))
    both = new.join(old, on="document_id")
    return {
        "documents_added": new.height - both.height,
        "documents_changed": both.filter(pl.col("text_key") != pl.col("text_key_right")).height,
        "documents_deleted": old.height - both.height,
        **{
            f"documents_{status}": catalogue.filter(status=status).height
            for status in ("ready", "failed", "skipped")
        },
    }


def _newly_read(previous: pl.DataFrame, catalogue: pl.DataFrame) -> list[str]:
    """Files that nobody has touched, and that give more now, as after an upgrade.

    Nobody may have thought of their access lists, since their text was not published.
    """
    skipped = previous.filter(error_code="unsupported")["document_id"].implode()
    whole = previous.filter(HAS_TEXT).join(
        previous, left_on="document_id", right_on="parent_id", how="anti"
    )
    same = catalogue.join(whole, on=["document_id", "file_hash"], how="semi")["document_id"]
    was_skipped = pl.col("document_id").is_in(skipped)
    has_text = with_containers(catalogue, catalogue.filter(HAS_TEXT)["document_id"])
    carriers = catalogue.filter(has_text, pl.col("parent_id").is_in(same.implode()))["parent_id"]
    files = catalogue.filter(
        has_text, was_skipped | pl.col("document_id").is_in(carriers.implode())
    )
    return [
        f"{path} was skipped, and would now be published to {groups_in_words(acl)}"
        if is_skipped
        else f"the files inside {path} would now be published to {groups_in_words(acl)}"
        for path, acl, is_skipped in files.select("source_path", "acl", was_skipped)
        .sort("source_path")
        .rows()
    ]


def _warnings(verdict: Verdict, newly_read: list[str]) -> dict[str, list[str]]:
    found = {"newly_read": newly_read} | {
        check: faults for check, faults in verdict.faults.items() if not CHECKS[check].blocking
    }
    found["rules"] = verdict.remarks.get("rules", [])
    return {check: faults for check, faults in found.items() if faults}


def _settings_changed(run: Run) -> dict[str, dict[str, Any]]:
    before = live.settings if (live := run.baseline.manifest) else {}
    return {
        name: {"from": before[name], "to": value}
        for name, value in asdict(run.settings).items()
        if before.get(name, value) != value and name not in _NOT_PLANNED
    }
