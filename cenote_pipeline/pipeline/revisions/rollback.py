"""Making an earlier version's texts live again."""

from pathlib import PurePosixPath

import polars as pl

from cenote_pipeline.lake.access_lists import catalogues_since, follow, readers_of_both
from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.pipeline.access.decision import Today, decide_access
from cenote_pipeline.pipeline.readings import cached_readings
from cenote_pipeline.pipeline.revisions.kept_texts import as_in, revised
from cenote_pipeline.pipeline.run import Run
from cenote_pipeline.pipeline.stages.chunks import publish
from cenote_pipeline.pipeline.stages.extracted_documents import read_files
from cenote_pipeline.pipeline.stages.typed_documents import HAS_TEXT, make_catalogue
from cenote_pipeline.pipeline.stages.validated_chunks import validate
from cenote_pipeline.project.model import Organization
from cenote_pipeline.sources.labelling import LABEL_COLUMNS
from cenote_pipeline.sources.listing import Listing, list_files
from cenote_pipeline.sources.member_rows import labels_of_members
from cenote_pipeline.sources.patterns import excluded_among

_OF_ACCESS = ["acl_origin", "sidecar_acl", "held_for", "held_from"]
_PLACE = ["source", "source_path", "parent_id"]
_OTHERS = [name for name in LABEL_COLUMNS if name not in ("acl", *_OF_ACCESS)]


def roll_back(run: Run, version: int) -> Manifest:
    """Make that version's texts and settings live as a new version, under today's labels."""
    target = run.store.manifest(version)
    entries = _relabelled(run, target)
    run = as_in(run, target)
    is_closed = pl.col("acl").is_null()
    if run.organization.require_acl:
        is_closed |= HAS_TEXT & (pl.col("acl").list.len() == 0)
    catalogue = revised(run, entries.filter(~is_closed))
    verdict = validate(run, catalogue, made_by="rollback", restored_version=version)
    manifest = publish(run, verdict, paused="rollback")
    for path in entries.filter(is_closed, HAS_TEXT)["source_path"].sort():
        run.observer.notice(f"{path} is left out, since today's lists leave its text no reader.")
    for warning in verdict.warnings:
        run.observer.notice(f"Warning: {warning}")
    return manifest


def _relabelled(run: Run, target: Manifest) -> pl.DataFrame:
    """That version's entries, but for those that today's patterns or links would not bring in."""
    entries = run.store.scan(target, "catalogue").collect()
    listing = list_files(run.organization, run.store.lake, missing_ok=True)
    today = _today(run, entries, listing)
    catalogues = [*catalogues_since(run.store, target), today.lazy()]
    labels = follow(entries, catalogues, [*_OF_ACCESS, *_OTHERS, *_PLACE])
    labels = _narrowed_if_deleted(labels, today, run.today(listing)).drop(_PLACE)
    labels = labels.update(today.select("document_id", *_OTHERS), "document_id", include_nulls=True)
    entries = entries.update(labels.drop("last_id"), on="document_id", include_nulls=True)
    excluded = excluded_among(run.organization, entries.drop_nulls("source")["source_path"])
    entries = entries.filter(pl.col("source").is_null() | ~pl.col("source_path").is_in(excluded))
    entries = _with_members_labelled(entries, today, run.organization)
    links = today.filter(error_code="link")["document_id"].implode()
    return entries.filter(~HAS_TEXT | ~pl.col("document_id").is_in(links))


def _narrowed_if_deleted(labels: pl.DataFrame, files: pl.DataFrame, today: Today) -> pl.DataFrame:
    """A deleted file does not come back to a reader whom its place has lost since.

    A list with no group in common may never have been meant for it, so it then keeps its last.
    """
    gone = labels.join(files.select(last_id="document_id"), on="last_id", how="anti")
    gone = gone.drop_nulls("source").filter(pl.col("parent_id").is_null())
    paths = gone["held_from"].fill_null(gone["source_path"])
    limits = pl.Series("limit", [_list_at(today, path) for path in paths], gone["acl"].dtype)
    lists = gone.with_columns(limits).select("document_id", acl=readers_of_both("acl", "limit"))
    return labels.update(lists, on="document_id")


def _list_at(today: Today, path: str) -> list[str]:
    if pattern := today.rules.deciding(path):
        return pattern.acl
    given = today.hints.folder_lists
    folders = ("/".join(folder.parts) for folder in PurePosixPath(path).parents)
    return next((given[folder] for folder in folders if folder in given), [])


def _with_members_labelled(
    entries: pl.DataFrame, today: pl.DataFrame, organization: Organization
) -> pl.DataFrame:
    """A member that its container has lost since comes back under that container's labels."""
    is_lost = pl.col("parent_id").is_not_null() & ~pl.col("document_id").is_in(
        today["document_id"].implode()
    )
    if (lost := entries.filter(is_lost)).is_empty():
        return entries
    labels = labels_of_members(entries, organization)
    labels = labels.join(lost.select("document_id", last="acl"), on="document_id")
    labels = labels.select("document_id", *_OTHERS, acl=readers_of_both("acl", "last"))
    entries = entries.filter(
        ~is_lost | pl.col("document_id").is_in(labels["document_id"].implode())
    )
    return entries.update(labels, on="document_id", include_nulls=True)


def _today(run: Run, entries: pl.DataFrame, listing: Listing) -> pl.DataFrame:
    """What a run would make of the files that have the name of one of these, or of a live one."""
    baseline, caches, workers = run.baseline, run.caches, run.workers
    known = pl.concat([entries["document_id"], baseline.catalogue["document_id"]]).implode()
    files = listing.files.filter(pl.col("document_id").is_in(known))
    files = read_files(
        files, cached_readings(caches), run.organization, baseline, caches, workers
    ).files
    catalogue = make_catalogue(files, baseline, caches, workers).catalogue
    return decide_access(catalogue, baseline, run.today(listing))
