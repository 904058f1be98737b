"""Where each member lies, how it is to be read, and which labels it has.

A container is treated as a folder: a pattern that matches it covers all that is inside. None of
this is cached, so a changed rule or pattern applies to members without a container being opened.
"""

import json
from dataclasses import dataclass
from typing import Any

from cenote_pipeline.errors import SKIPPED_CODES, ReadError
from cenote_pipeline.lake.rows import to_json
from cenote_pipeline.project.model import Labels, Organization, RecordFields, Source
from cenote_pipeline.readers import claimed_type
from cenote_pipeline.readers.containers.member import STREAMED
from cenote_pipeline.sources.contents import Listed
from cenote_pipeline.sources.patterns import EXCLUDED_FOLDERS, Patterns

INSIDE = "!/"
"""Between a container's path and a member's name."""
OF_RECORDS = "records "
"""How the claimed type of a file of records starts. Its fields follow."""
RECORD_ORIGIN = "its record"
"""The `acl_origin` of a list that a record's own field gave."""
NO_ACL = "no_acl", "It has no access list. Give it one in a rule or sidecar."


@dataclass(slots=True, eq=False)
class Place:
    """A file or a member. `path` is inside its source, and `error` is a code and a cause."""

    path: str
    claimed: str
    labels: dict[str, Any]
    """At least the label columns of the catalogue."""
    size: int = 0
    file_hash: str | None = None
    error: tuple[str, str] | None = None
    parent: "Place | None" = None
    depth: int = 0
    matches: "_Matches | None" = None
    members: "tuple[list[Listed], dict[int, Place]] | None" = None
    """A container's table of contents and the places made from it, which are costly to make."""


@dataclass(frozen=True)
class _Matches:
    """What matches a path or one of the containers around it. Rules and records go by number."""

    rules: frozenset[int] = frozenset()
    records: int | None = None
    is_included: bool = False


class Placement:
    """The organization's patterns, rules and `records`, for the containers of one source."""

    def __init__(self, organization: Organization, source: Source) -> None:
        def patterns(*lines: str) -> Patterns:
            return Patterns(lines, organization, source)

        self.organization, self.source = organization, source
        self._include = patterns(*organization.include)
        self._exclude = patterns(*organization.exclude)
        self._exclude_folders = patterns(*EXCLUDED_FOLDERS, *organization.exclude)
        self._rules = [patterns(*rule.match) for rule in organization.rules]
        self._records = [patterns(*fields.match) for fields in organization.records]
        self._preferred = list(map(patterns, organization.prefer))
        is_anchored = any("/" in line.rstrip("/") or "!" in line for line in organization.exclude)
        self._reads_by_path = is_anchored or any(
            (organization.include, organization.records, organization.require_acl)
        )

    def member(self, parent: Place, entry: Listed) -> Place | None:
        """None for a member that is excluded."""
        outer = parent.matches = parent.matches or self._matches(parent.path, _Matches())
        name = entry.name or _without_extension(parent.path)
        path = parent.path + INSIDE + name
        is_file = entry.claimed is None
        if is_file and self._is_in_excluded_folder(parent.path, name):
            return None
        matches = self._matches(path, outer, is_file)
        is_sidecar = entry.error is not None and entry.error[0] == "sidecar"
        is_selected = matches.is_included or self._include.leads_into(path)
        if not is_sidecar and (not is_selected or self._exclude.match(path)):
            return None
        labels = self._labels(path, parent.labels, outer.rules, matches.rules, entry.labels)
        place = Place(path, entry.claimed or "", labels, entry.size, entry.file_hash, entry.error)
        place.parent, place.depth, place.matches = parent, parent.depth + 1, matches
        if is_file and not is_sidecar:
            self._choose_by_name(place, name, matches.records)
        # A record that cannot be parsed has no list either, but that is not what is wrong with it.
        if not (entry.claimed == "record" and entry.labels is None):
            self._require_acl(place)
        return place

    def position(self, container: Place) -> object:
        """As much of where it lies as can decide which of its members are read, and how."""
        return container if self._reads_by_path else container.path.rpartition("/")[2]

    def has_records(self, source_path: str) -> bool:
        path = source_path.removeprefix(self.source.source_path(""))
        return any(patterns.match(path) for patterns in self._records)

    def choose_reader(self, file: Place) -> None:
        """Anew, for a file that may hold records, or members with lists of their own."""
        file.error = None
        self._choose_by_name(file, file.path, self._matches(file.path, _Matches()).records)
        self._require_acl(file)

    def _require_acl(self, place: Place) -> None:
        is_skipped = place.error and place.error[0] in SKIPPED_CODES
        if self.organization.require_acl and not is_skipped and not self._has_acl(place):
            place.error = NO_ACL

    def _has_acl(self, place: Place) -> bool:
        """A container needs no list if what is inside can get its own."""
        if place.labels["acl"]:
            return True
        if place.claimed.startswith(OF_RECORDS):
            return bool(record_fields(place.claimed)[0].acl)
        organization = self.organization
        lines = (line for rule in organization.rules if "acl" in rule.labels for line in rule.match)
        return place.claimed in STREAMED and (
            any(INSIDE in line for line in lines) or any(own.acl for own in organization.records)
        )

    def _matches(self, path: str, outer: _Matches, is_file: bool = True) -> _Matches:
        rules = {
            n for n, rule in enumerate(self._rules) if n not in outer.rules and rule.match(path)
        }
        records = [n for n, own in enumerate(self._records) if is_file and own.match(path)]
        verdict = self._include.verdict(path) if self.organization.include else True
        is_included = outer.is_included if verdict is None else verdict
        if not rules and not records and is_included == outer.is_included:
            return outer
        return _Matches(outer.rules | rules, max(records, default=outer.records), is_included)

    def _is_in_excluded_folder(self, container: str, name: str) -> bool:
        ends = (end for end, letter in enumerate(name) if letter == "/") if "/" in name else ()
        return any(self._exclude_folders.match_folder(container + INSIDE + name[:n]) for n in ends)

    def _choose_by_name(self, place: Place, name: str, records: int | None) -> None:
        extension = name.rpartition(".")[2].lower()
        try:
            if place.parent and any(folder.startswith(".") for folder in name.split("/")[:-1]):
                raise ReadError("hidden", "It lies in a hidden folder.")
            is_parquet = records is not None and extension == "parquet"
            suffixes = [".parquet"] if is_parquet else self.organization.plugins.readers
            place.claimed = claimed_type(name, suffixes)
        except ReadError as error:
            place.error = error.code, error.cause
            return
        if records is not None and place.claimed not in STREAMED:
            fields = self.organization.records[records]
            place.claimed = _claim_of_records(fields, extension in ("csv", "tsv", "tab"))

    def _labels(
        self,
        path: str,
        inherited: dict[str, Any],
        outer_rules: frozenset[int],
        rules: frozenset[int],
        own: Labels | None,
    ) -> dict[str, Any]:
        """The container's labels, then a record's own, then the rules that name the member."""
        labels = inherited
        if inherited["cites_pages"] or inherited["given_title"]:
            labels = inherited | {"cites_pages": False, "given_title": None}
        new = rules - outer_rules
        # As for files, a later rule beats an earlier one, also if it matches only the container.
        for number in sorted(number for number in rules if new and number >= min(new)):
            given = self.organization.rules[number].labels
            labels = _with(labels, given)
            if "title" in given and number in new:  # A container's title is not its members'.
                labels["given_title"] = given["title"]
        if own:
            ruled = {key for number in new for key in self.organization.rules[number].labels}
            # An empty list in a record must not open what the container restricts.
            given = {key: value for key, value in own.items() if value and key not in ruled}
            labels = labels | given | ({"acl_origin": RECORD_ORIGIN} if "acl" in given else {})
            if own.get("acl") and "acl" in ruled:  # A run warns of a rule that overrides this.
                labels["sidecar_acl"] = own["acl"]
        for rank, preferred in enumerate(self._preferred[: labels["preference"]]):
            if preferred.match(path):
                return labels | {"preference": rank}
        return labels


def record_fields(claimed: str) -> tuple[RecordFields, bool]:
    """The fields, and whether the file is delimited text."""
    is_delimited, *fields = json.loads(claimed.removeprefix(OF_RECORDS))
    text, metadata, *others = fields
    return RecordFields((), tuple(text), tuple(metadata), *others), is_delimited


def _claim_of_records(fields: RecordFields, is_delimited: bool) -> str:
    """It spells out all that the records follow from, since it is part of their cache key."""
    return OF_RECORDS + json.dumps([is_delimited, *fields[1:]])


def _with(labels: dict[str, Any], given: Labels) -> dict[str, Any]:
    if "metadata" in given:
        given = given | {"metadata": to_json(json.loads(labels["metadata"]) | given["metadata"])}
    return labels | given


def _without_extension(path: str) -> str:
    name = path.rpartition("/")[2]
    return name.rpartition(".")[0] or name
