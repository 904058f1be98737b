"""Between the frame of files and the places that containers are gone through by."""

from collections import Counter
from collections.abc import Mapping
from functools import cache, partial
from typing import Any

import msgspec
import polars as pl

from cenote_pipeline.lake.ids import make_ids
from cenote_pipeline.lake.schemas import SCHEMAS, from_tuples
from cenote_pipeline.project.model import Organization, Source
from cenote_pipeline.readers.containers.member import STREAMED
from cenote_pipeline.sources.contents import Listed
from cenote_pipeline.sources.labelling import LABEL_COLUMNS
from cenote_pipeline.sources.members import INSIDE, RECORD_ORIGIN, Place, Placement

_OUTCOME = dict.fromkeys(("file_hash", "hint", "error_code", "cause"), pl.String)
_LABELS = {name: SCHEMAS["catalogue"][name] for name in LABEL_COLUMNS}


def places_of(files: pl.DataFrame) -> list[Place]:
    """Each file's whole row is among its `labels`."""
    places = []
    for row in files.iter_rows(named=True):
        path = row["source_path"][len(row["source"]) + 1 :] if row["source"] else row["source_path"]
        error = row["error_code"] and (row["error_code"], row["cause"])
        place = Place(path, row["hint"] or "", row, row["size"], row.get("file_hash"), error)
        places.append(place)
    return places


def with_outcomes(files: pl.DataFrame, places: list[Place]) -> pl.DataFrame:
    """The files, with what has been found out about those that are among the places."""
    names = dict.fromkeys(("document_id", "signature"), pl.String)
    rows = [(*map(file.labels.get, names), *_outcome(file)) for file in places]
    return files.update(from_tuples(rows, names | _OUTCOME), on="document_id", include_nulls=True)


def with_records(files: pl.DataFrame, organization: Organization) -> pl.DataFrame:
    """A name alone tells neither of `records`, nor that members may have lists of their own."""
    if not organization.records and not organization.require_acl:
        return files
    placements = {source.name: Placement(organization, source) for source in organization.sources}
    code, is_parquet = pl.col("error_code"), pl.col("source_path").str.contains(r"(?i)\.parquet$")
    paths = files.select("source", "source_path").iter_rows()
    is_matched = pl.Series([placements[s].has_records(path) for s, path in paths], dtype=pl.Boolean)
    is_readable = code.is_null() | (code == "no_acl") | ((code == "unsupported") & is_parquet)
    is_closed = (code == "no_acl") & pl.col("hint").is_in(STREAMED)
    places = places_of(files.filter(is_closed | (is_readable & is_matched)))
    for file in places:
        placements[file.labels["source"]].choose_reader(file)
    return with_outcomes(files, places)


def member_rows(
    members: Mapping[Place, list[Place]], organization: str, file_paths: pl.Series
) -> pl.DataFrame:
    """A row for each member of each file. A file keeps its path if a member would have the same."""
    taken = Counter(file_paths.filter(file_paths.str.contains(INSIDE, literal=True)))
    rows, labels = [], []
    for file in sorted(members, key=lambda file: file.labels["source_path"]):
        paths = {file: file.labels["source_path"]}
        for member in members[file]:
            assert member.parent
            outer, name = paths[member.parent], member.path[len(member.parent.path) :]
            paths[member] = path = free_path(outer + name, member.claimed, taken)
            rows.append((file.labels["source"], path, outer, *_outcome(member)))
            labels.append({column: member.labels[column] for column in LABEL_COLUMNS})
    found = from_tuples(
        rows, dict.fromkeys(("source", "source_path", "outer"), pl.String) | _OUTCOME
    )
    outer_paths = found["outer"].unique()
    ids = partial(make_ids, pl.Series([organization]))
    found = found.with_columns(
        document_id=ids(found["source_path"]),
        parent_id=pl.col("outer").replace_strict(outer_paths, ids(outer_paths)),
    )
    # By way of JSON, Polars builds the list column ten times as fast as from Python's lists.
    encoded = msgspec.json.Encoder().encode_lines(labels)
    return found.drop("outer").hstack(pl.read_ndjson(encoded, schema=_LABELS))


def free_path(wanted: str, claimed: str, taken: Counter[str]) -> str:
    """The second member of one name gets a number, as in `notes (2).md`."""
    path = wanted
    while taken[path]:
        stem, _, extension = wanted.rpartition(".")
        if claimed in ("eml", "record") or not extension.isalnum():
            path = f"{wanted} ({taken[wanted] + 1})"
        else:
            path = f"{stem} ({taken[wanted] + 1}).{extension}"
        taken[wanted] += 1
    taken[path] = 1
    return path


def _outcome(place: Place) -> tuple[str | None, ...]:
    return place.file_hash, place.claimed, *(place.error or (None, None))


def record_labels(entry: dict[str, Any]) -> dict[str, Any] | None:
    """What a record's own fields gave to a catalogue entry."""
    if entry["content_type"] != "record":
        return None
    acl = entry["acl"] if entry["acl_origin"] == RECORD_ORIGIN else None
    return {"url": entry["url"], "acl": acl}


def labels_of_members(entries: pl.DataFrame, organization: Organization) -> pl.DataFrame:
    """The labels that these members get today from the files among them, unless excluded."""
    placement = cache(lambda name: Placement(organization, Source("", name)))
    is_member = pl.col("parent_id").is_not_null()
    family = entries.filter(is_member | pl.col("document_id").is_in(pl.col("parent_id").implode()))
    places: dict[str, tuple[str, Place]] = {}
    labels = []
    for row in family.sort(pl.col("source_path").str.len_bytes()).iter_rows(named=True):
        path = row["source_path"]
        if not row["parent_id"]:
            places[row["document_id"]] = path, Place(organization.split(path)[1], "", row)
        elif row["parent_id"] in places:
            outer, parent = places[row["parent_id"]]
            entry = Listed(path[len(outer + INSIDE) :], claimed="unread", labels=record_labels(row))
            if member := placement(row["source"]).member(parent, entry):
                places[row["document_id"]] = path, member
                labels.append(member.labels | {"document_id": row["document_id"]})
    return pl.DataFrame(labels, schema={"document_id": pl.String} | _LABELS)
