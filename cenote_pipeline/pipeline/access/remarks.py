"""What a person must hear about access: held lists, and revocations that are not live yet."""

from collections.abc import Iterable
from posixpath import dirname
from typing import Any

import polars as pl

from cenote_pipeline.errors import CenoteError, Remedy
from cenote_pipeline.lake.access_lists import groups_in_words, is_wider
from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.schemas import HAS_TEXT
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.pipeline.resources import Baseline
from cenote_pipeline.project.model import Organization
from cenote_pipeline.sources.listing import Listing, list_files

PURGED = "it was purged"
FROM_SOURCE = ", and its source gives the lists"
"""It ends the cause of a hold that no written list can release."""
_SHOWN = 20
_IS_HELD = pl.col("held_for").is_not_null() & (HAS_TEXT | (pl.col("error_code") == "held"))


def held_lists(store: OrganizationStore, live: Manifest | None) -> list[dict[str, Any]]:
    """`source_path`, the `acl` that it keeps, the list that it is `held_for`, and the `cause`."""
    return _held(store.scan(live, "catalogue"))


def held_access(catalogue: pl.DataFrame) -> list[str]:
    return describe_held(_held(catalogue.lazy()))


def describe_held(held: list[dict[str, Any]]) -> list[str]:
    """A line for the documents of a folder to which the same has happened."""
    return [f"Held: {line}" for line in _by_folder(map(_remark, held))]


def warning_lines(held: list[dict[str, Any]], warnings: dict[str, list[str]]) -> list[str]:
    """What `run` and `status` print."""
    lines = describe_held(held)
    more = [f"{len(lines) - _SHOWN:,} more folders have held documents."] if lines[_SHOWN:] else []
    return [
        *(f"{line}. {way_out(line)}" for line in lines[:_SHOWN]),
        *more,
        *(f"Warning, {name}: {line}" for name, found in warnings.items() for line in found),
    ]


def way_out(line: str) -> Remedy:
    """For a line of `describe_held`. No list brings back what was purged."""
    if line.removesuffix(FROM_SOURCE).endswith(PURGED):
        return Remedy.DELETE_PURGED
    return Remedy.REMOVE_ACL if line.endswith(FROM_SOURCE) else Remedy.ALLOW_WIDENING


def _remark(row: dict[str, Any]) -> tuple[str, str]:
    state = "not published" if row["acl"] is None else f"kept to {groups_in_words(row['acl'])}"
    if row["acl"] not in (None, row["held_for"]):
        state += f", and not opened to {groups_in_words(row['held_for'])}"
    return row["source_path"], f"{state}, since {row['cause']}"


def waiting_revocations(organization: Organization, baseline: Baseline) -> list[str]:
    """Live documents that have lost readers, or their place, as far as the sources can be read."""
    live = baseline.catalogue.drop_nulls("source").filter(pl.col("status") != "skipped")
    if live.is_empty():
        return []
    try:
        listing = list_files(organization, baseline.store.lake, missing_ok=True, skip_doubts=True)
    except CenoteError:
        listing = Listing(organization, 0, passed_over=[""])
    pairs = live.drop_nulls("acl").join(
        listing.files.select("document_id", today="acl"), "document_id"
    )
    pairs = pairs.with_columns(given=pl.coalesce("held_for", "acl"))
    narrowed = pairs.filter(is_wider("given", "today"))
    found = [
        (path, f"from {groups_in_words(acl)} to {groups_in_words(today)}")
        for path, acl, today in narrowed.select("source_path", "acl", "today").rows()
    ]
    unlisted = live.join(listing.files, on="document_id", how="anti")
    excluded = [path for path in unlisted["source_path"] if not listing.at(path)]
    files = unlisted.filter(pl.col("parent_id").is_null(), ~pl.col("source_path").is_in(excluded))
    unknown = tuple(listing.passed_over)
    found += [(path, "excluded") for path in excluded]
    found += [(p, "moved or deleted") for p in files["source_path"] if not p.startswith(unknown)]
    return _by_folder(sorted(found))


def describe_waiting(revocations: list[str]) -> str:
    more = f"; and {count:,} more" if (count := len(revocations[_SHOWN:])) else ""
    return (
        "These documents keep their old readers until a run is published: "
        f"{'; '.join(revocations[:_SHOWN])}{more}."
    )


def _held(catalogue: pl.LazyFrame) -> list[dict[str, Any]]:
    cause = pl.col("held_because").fill_null("its list would be wider")
    rows = catalogue.filter(_IS_HELD).select("source_path", "acl", "held_for", cause=cause)
    return rows.sort("source_path").collect().to_dicts()


def _by_folder(remarks: Iterable[tuple[str, str]]) -> list[str]:
    """One line for the documents of a folder of which the same is said."""
    groups: dict[tuple[str, str], list[str]] = {}
    for path, remark in remarks:
        groups.setdefault((dirname(path), remark), []).append(path)
    return [
        f"{first}{f' and {len(others):,} more in its folder' if others else ''}: {remark}"
        for (_, remark), (first, *others) in groups.items()
    ]
