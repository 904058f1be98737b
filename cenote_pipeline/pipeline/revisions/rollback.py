"""Making an earlier version's texts live again."""

import polars as pl

from cenote_pipeline.errors import CLOSING_CODES
from cenote_pipeline.lake.access_lists import catalogues_since, follow, readers_of_both
from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.schemas import HAS_TEXT
from cenote_pipeline.pipeline.access.decision import Access
from cenote_pipeline.pipeline.access.lists import Lists
from cenote_pipeline.pipeline.expansion.readings import cached_readings
from cenote_pipeline.pipeline.revisions.kept_texts import as_in, revised
from cenote_pipeline.pipeline.run import Run
from cenote_pipeline.pipeline.stages.chunks import publish
from cenote_pipeline.pipeline.stages.extracted_documents import read_files
from cenote_pipeline.pipeline.stages.typed_documents import make_catalogue
from cenote_pipeline.pipeline.stages.validated_chunks import validate
from cenote_pipeline.sources.items import LABELS
from cenote_pipeline.sources.labels import OF_SOURCE
from cenote_pipeline.sources.listing import Listing, list_files

_OF_ACCESS = ["list_id", "held_for", "held_because", "granted", "withheld"]
_OTHERS = [name for name in LABELS if name not in ("acl", "list_id", "lists", "mistakes")]
_WITHDRAWN = [*CLOSING_CODES, "link", "secret", "hidden"]
"""A file with such a code today is meant to give no text."""


def roll_back(run: Run, version: int) -> Manifest:
    """Make that version's texts and settings live as a new version, under today's labels."""
    target = run.store.manifest(version)
    listing = list_files(run.organization, run.store.lake, missing_ok=True)
    today = make_catalogue(
        run, listing, read_files(run, listing, cached_readings(run.caches)).files
    )
    entries = _relabelled(run, target, listing, today.catalogue)
    run = as_in(run, target)
    is_closed = pl.col("acl").is_null()
    if run.organization.require_acl:
        is_closed |= pl.col("acl").list.len() == 0
    catalogue = revised(run, entries.remove(HAS_TEXT & is_closed))
    # What has just been written stays so for the next run, which brings the files' own texts.
    access = Access(run.baseline.memory, today.access.widened, today.access.warnings)
    verdict = validate(run, catalogue, access, made_by="rollback", restored_version=version)
    manifest = publish(run, verdict, paused="rollback")
    for path in entries.filter(is_closed, HAS_TEXT)["source_path"].sort():
        run.observer.notice(f"{path} is left out, since today's lists leave its text no reader.")
    for warning in verdict.warnings:
        run.observer.notice(f"Warning: {warning}")
    return manifest


def _relabelled(run: Run, target: Manifest, listing: Listing, today: pl.DataFrame) -> pl.DataFrame:
    """That version's entries with what a run would give their heirs, but for what is excluded."""
    entries = run.store.scan(target, "catalogue").collect()
    catalogues = [*catalogues_since(run.store, target), today.lazy()]
    last = follow(entries, catalogues, ["source", "error_code", *_OF_ACCESS, *_OTHERS])
    last = last.with_columns(
        acl=pl.when(~pl.col("error_code").is_in(_WITHDRAWN).fill_null(False)).then("acl")
    )
    gone = last.drop_nulls("source").join(
        today, left_on="last_id", right_on="document_id", how="anti"
    )
    last = last.update(_left_to_deleted(run, listing, gone), "document_id", include_nulls=True)
    last = last.update(today.select("document_id", *_OTHERS), "document_id", include_nulls=True)
    labels = last.select("document_id", "acl", *_OF_ACCESS, *_OTHERS)
    entries = entries.update(labels, on="document_id", include_nulls=True)
    absent = entries.drop_nulls("source").join(today, on="document_id", how="anti")
    excluded = [path for path in absent["source_path"] if not listing.at(path)]
    return entries.remove(pl.col("source_path").is_in(excluded))


def _left_to_deleted(run: Run, listing: Listing, gone: pl.DataFrame) -> pl.DataFrame:
    """A deleted file comes back to no reader whom its list or its place has lost since.

    A place's list with no group in common may never have been meant for it, so it keeps its own.
    """
    items = map(listing.at, gone["source_path"])
    lists = (item.labels.acl if item else None for item in items)
    places = pl.Series(
        [None if own is None else list(own) for own in lists], dtype=gone["acl"].dtype
    )
    # While a source with permissions is away, only what is live is known to be still there.
    was_deleted = ~pl.col("last_id").is_in(run.baseline.catalogue["document_id"].implode())
    place = pl.when(~(was_deleted & pl.col("list_id").eq_missing(OF_SOURCE))).then(places)
    rows = gone.select("document_id", had="acl", old_list_id="list_id", place=place)
    rows = Lists(listing, run.baseline.memory).with_revocations(rows)
    acl = pl.coalesce(readers_of_both("before", "place"), "before")
    return rows.select("document_id", acl=pl.when(pl.col("place").is_not_null()).then(acl))
