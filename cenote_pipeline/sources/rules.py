"""What `cenote.yaml` and the sidecars make of a path: its labels, and whether and how it is read.

A container is treated as a folder: a pattern that matches it covers all that is inside. None of
this is cached in the lake, so a changed rule applies to members without a container being opened.
"""

from collections.abc import Mapping
from functools import cache, reduce
from itertools import accumulate, chain, takewhile
from typing import Any
from urllib.parse import quote

from msgspec.structs import replace

from cenote_pipeline.errors import SKIPPED_CODES, ReadError
from cenote_pipeline.lake.rows import to_json
from cenote_pipeline.project.labels import merge_labels
from cenote_pipeline.project.model import Labels, Organization, RecordFields, Source
from cenote_pipeline.readers import claimed_type
from cenote_pipeline.sources.contents import RESTRICTING_SIDECAR, Claim, Listed, Problem
from cenote_pipeline.sources.entry import Readers
from cenote_pipeline.sources.items import INSIDE, Item, Scope
from cenote_pipeline.sources.labels import NO_LIST, OF_RECORD, OF_SOURCE, Given, LabelRow, id_of
from cenote_pipeline.sources.patterns import Patterns, Selection

NO_ACL = "no_acl", "It has no access list. Give it one in a rule or sidecar."
_IN_HIDDEN_FOLDER = "hidden", "It lies in a hidden folder."
_EVERYTHING = ("*", "**", "/*", "/**", "**/*")
DEFAULTS = frozenset({NO_LIST, *(id_of(f"the rule for {text}") for text in _EVERYTHING)})
"""The ids of the lists that give way to every other."""


def rule_patterns(organization: Organization) -> list[tuple[Given, list[str]]]:
    """Each pattern of each rule, with the exceptions behind it. Each can lose its folder alone."""
    found: list[tuple[Given, list[str]]] = []
    taken: set[str] = set()
    for rule in reversed(organization.rules):
        for number, text in enumerate(rule.match):
            if text.startswith("!"):
                continue
            key = id_of(name := f"the rule for {text}")
            if "acl" in rule.labels and text not in _EVERYTHING:
                while key in taken:  # A later rule has the same pattern.
                    key = id_of(key)
                taken.add(key)
            exceptions = (line for line in rule.match[number:] if line.startswith("!"))
            found.append((Given(key, name, rule.labels), [text, *exceptions]))
    return found[::-1]


class Rules:
    """For the files of one source, and their members."""

    def __init__(self, organization: Organization, source: Source) -> None:
        def patterns(*lines: str) -> Patterns:
            return Patterns(lines, organization, source)

        self.organization, self.source = organization, source
        self.selection = Selection(organization, source)
        self._rules = [(given, patterns(*lines)) for given, lines in rule_patterns(organization)]
        self._records = [patterns(*fields.match) for fields in organization.records]
        self._preferred = list(map(patterns, organization.prefer))
        self._has_patterns = bool(self._rules or self._records or organization.include)
        self._said, self._row = cache(self._merge), cache(self._columns)

    def file(self, path: str, above: Scope, error: Problem | None = None, **facts: Any) -> Item:
        """`above` has the sidecars, and `facts` are the fields of `Item` that the drive knows."""
        scope = self._scope(path, above) if self._has_patterns else above
        labels, source = self._row(scope), self.source
        if source.url and not labels.url:
            url = source.url.format(path=quote(path), name=quote(path.rpartition("/")[2]))
            labels = replace(labels, url=url, cites_pages="#" not in url)
        if self._preferred:
            labels = replace(labels, preference=self._rank(path, len(self._preferred)))
        claim, error = (Claim(), error) if error else self._claim(path, scope)
        if self.organization.require_acl:
            error = self._with_acl_required(error, labels, claim)
        return Item(
            source.name, source.source_path(path), path, scope, labels, claim, error, **facts
        )

    def member(self, container: Item, entry: Listed) -> Item | None:
        """None for one that is excluded."""
        outer = container.path.rpartition("/")[2]
        name = entry.name or outer.rpartition(".")[0] or outer
        path, is_file = container.path + INSIDE + name, entry.claimed is None
        if is_file and self.selection.excludes_folder_in(container.path + INSIDE, name):
            return None
        scope = self._scope(path, container.scope, is_file)
        claim, error = Claim(entry.claimed or ""), entry.error
        if error != RESTRICTING_SIDECAR:
            if not self.selection.has_member(path, scope.is_included):
                return None
            if is_file:
                claim, by_name = self._claim(name, scope)
                is_hidden = any(folder.startswith(".") for folder in name.split("/")[:-1])
                error = _IN_HIDDEN_FOLDER if is_hidden else by_name or error
        labels = self._member_labels(path, scope, container, entry.labels)
        # A record that cannot be parsed has no list either, but that is not what is wrong with it.
        is_unparsed = entry.claimed == "record" and entry.labels is None
        if self.organization.require_acl and not is_unparsed:
            error = self._with_acl_required(error, labels, claim)
        return Item(
            container.source,
            container.source_path + INSIDE + name,
            path,
            scope,
            labels,
            claim,
            error,
            size=entry.size,
            file_hash=entry.file_hash,
            container=container.source_path,
            depth=container.depth + 1,
        )

    def at(self, path: str, sidecars: Mapping[str, Given], readers: Readers) -> Item | None:
        """What a document at this path would be today, whether or not one is there."""
        file, *names = path.split(INSIDE)
        folders = list(accumulate(f"{name}/" for name in file.split("/")[:-1]))
        places = (self.source.source_path(place) for place in ("", *folders, file))
        scope = Scope(tuple(filter(None, map(sidecars.get, places))), readers=readers)
        item: Item | None = self.file(file, scope)
        for name in names:
            item = item and self.member(item, Listed(name, claimed=""))
        is_selected = self.selection.has_file(file) and all(map(self.selection.has_folder, folders))
        return item if is_selected else None

    def matching(self, path: str) -> set[str]:
        """The ids of the rules' patterns that match it."""
        return {given.id for given, patterns in self._rules if patterns.match(path)}

    def records_matching(self, path: str) -> list[int]:
        return [number for number, patterns in enumerate(self._records) if patterns.match(path)]

    def _scope(self, path: str, outer: Scope, is_file: bool = True) -> Scope:
        rules = tuple(
            number
            for number, (_, patterns) in enumerate(self._rules)
            if number in outer.rules or patterns.match(path)
        )
        records = max(self.records_matching(path) if is_file else (), default=outer.records)
        included = self.selection.includes(path, outer.is_included)
        scope = Scope(outer.sidecars, rules, records, included, outer.readers)
        return outer if scope == outer else scope

    def _merge(self, sidecars: tuple[Given, ...], rules: tuple[int, ...]) -> Labels:
        """A nearer sidecar beats a farther one, a rule both, and a later rule an earlier one."""
        given = [*sidecars, *(self._rules[number][0] for number in rules)]
        return reduce(merge_labels, (one.labels for one in given), {})

    def _columns(self, scope: Scope) -> LabelRow:
        said = self._said(scope.sidecars, scope.rules)
        given = [*scope.sidecars, *(self._rules[number][0] for number in scope.rules)]
        claims = [one for one in given if "acl" in one.labels or one.mistake]
        claims.sort(key=lambda one: one.id not in DEFAULTS)
        lists = [Given(NO_LIST, "", {"acl": []}), *(one for one in claims if not one.mistake)]
        # A rule says who may read a closed file, but not what a sidecar was meant to say.
        overruling = claims, [one for one in claims if one.place is not None]
        last = (takewhile(lambda one: one.mistake, reversed(some)) for some in overruling)
        ids = (OF_SOURCE,) if self.source.permissions else tuple(one.id for one in lists)
        return LabelRow(
            acl=scope.readers if self.source.permissions else tuple(lists[-1].labels["acl"]),
            list_id=ids[-1],
            lists=ids,
            mistakes=tuple(dict.fromkeys(one.id for one in chain(*last))),
            department=said.get("department"),
            category=said.get("category"),
            metadata=to_json(said.get("metadata", {})),
            url=said.get("url"),
            given_title=said.get("title"),
        )

    def _member_labels(
        self, path: str, scope: Scope, container: Item, own: Labels | None
    ) -> LabelRow:
        """A record's own values beat those of its file, but not a rule that names the record."""
        labels, outer = self._row(scope), container.labels
        named = self._said((), tuple(n for n in scope.rules if n not in container.scope.rules))
        own = {key: value for key, value in (own or {}).items() if key not in named}
        if self.source.permissions:
            own.pop("acl", None)
        if own.get("acl"):
            lists = (*labels.lists, OF_RECORD)
            labels = replace(labels, acl=tuple(own["acl"]), list_id=OF_RECORD, lists=lists)
        elif own.get("acl") == []:  # It must not open what its file restricts.
            labels = replace(labels, lists=(OF_RECORD, *labels.lists))
        return replace(
            labels,
            url=own.get("url") or labels.url or outer.url,
            given_title=named.get("title"),
            preference=self._rank(path, outer.preference),
        )

    def _rank(self, path: str, worst: int) -> int:
        better = (rank for rank, own in enumerate(self._preferred[:worst]) if own.match(path))
        return next(better, worst)

    def _claim(self, name: str, scope: Scope) -> tuple[Claim, Problem | None]:
        fields = None if scope.records is None else self.organization.records[scope.records]
        is_parquet = fields and name.lower().endswith(".parquet")
        try:
            suffixes = [".parquet"] if is_parquet else self.organization.plugins.readers
            return _claim_of(claimed_type(name, suffixes), fields), None
        except ReadError as error:
            return Claim(), (error.code, error.cause)

    def _with_acl_required(
        self, error: Problem | None, labels: LabelRow, claim: Claim
    ) -> Problem | None:
        """A container needs no list if what is inside can get its own."""
        organization = self.organization
        if labels.acl or (error and error[0] in SKIPPED_CODES):
            return error
        if claim.fields:
            return error if claim.fields.acl else NO_ACL
        names_members = any(INSIDE in own.name and "acl" in own.labels for own, _ in self._rules)
        has_lists_inside = names_members or any(own.acl for own in organization.records)
        return error if claim.is_streamed and has_lists_inside else NO_ACL


@cache
def _claim_of(reader: str, fields: RecordFields | None) -> Claim:
    """An archive that `records` matches holds such files, and is none itself."""
    return Claim(reader, None if Claim(reader).is_streamed else fields)
