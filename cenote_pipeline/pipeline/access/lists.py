"""Today's access lists, beside what each of them said at the last run."""

import polars as pl

from cenote_pipeline.lake.access_lists import is_wider, readers_of_both
from cenote_pipeline.lake.ids import make_id
from cenote_pipeline.lake.memory import Memory
from cenote_pipeline.sources.items import Scope
from cenote_pipeline.sources.labels import NO_LIST
from cenote_pipeline.sources.listing import Listing

_GROUPS = pl.List(pl.String)
_ANY_FILE = "\0"
"""A name that only a pattern for every file matches."""


class Lists:
    def __init__(self, listing: Listing, memory: Memory) -> None:
        self._listing = listing
        self._today: dict[str, list[str]] = {NO_LIST: []}
        self._today |= {key: own.labels["acl"] for key, own in listing.lists.items()}
        last = dict(memory.of("list").select("key", "acl").iter_rows())
        self.has_past = bool(last)
        self._last: dict[str, list[str]] = last or self._today
        """With nothing to compare them with, none counts as just written."""

    def remembered(self) -> pl.DataFrame:
        """A sidecar in a folder that could not be listed has not vanished."""
        lists = self._last | self._today if self._listing.passed_over else self._today
        return _frame(lists, "key", "acl")

    def at(self, source_path: str) -> tuple[str, ...]:
        """The ids of those that apply there."""
        return item.labels.lists if (item := self._listing.at(source_path)) else ()

    def with_revocations(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Adds `before`: what each row `had`, less the groups taken off its `old_list_id` since."""
        rows = rows.join(_frame(self._today, "old_list_id", "left"), "old_list_id", "left")
        before = pl.when(pl.col("left").is_null()).then("had")
        return rows.with_columns(before=before.otherwise(readers_of_both("had", "left")))

    def beside(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Adds the `general` list of each row's source, and the `standing` readers of its own.

        Those are the ones that the list named at the last run too: none, if it is new.
        """
        sources = {own.name: self._general(own.name) for own in self._listing.organization.sources}
        general = _frame(
            {name: self._today[key] for name, key in sources.items()}, "source", "general"
        )
        general = general.with_columns(general_id=pl.Series(list(sources.values())))
        last = self._last | self._moved(rows)
        both = _frame(self._today, "list_id", "now").join(
            _frame(last, "list_id", "then"), "list_id", "left"
        )
        # `[]` names everyone, but nobody by name.
        is_alike = (pl.col("now").list.len() == 0) == (pl.col("then").list.len() == 0)
        named_twice = pl.when(is_alike).then(readers_of_both("now", "then"))
        standing = both.select("list_id", standing=named_twice)
        rows = rows.join(general, "source").join(standing, "list_id", "left")
        is_listed = pl.col("list_id").is_in(list(self._today))
        return rows.with_columns(standing=pl.when(is_listed).then("standing").otherwise("acl"))

    def _general(self, source: str) -> str:
        rules = self._listing.rules(source)
        root = self._listing.sidecars.get(rules.source.source_path(""))
        return rules.file(_ANY_FILE, Scope((root,) if root else ())).labels.list_id

    def _moved(self, rows: pl.DataFrame) -> dict[str, list[str]]:
        """The sidecars that are new only in their place: they came with a folder or a file."""
        listing, last = self._listing, self._last
        new = {own.id: place for place, own in listing.sidecars.items() if own.id not in last}
        new = {key: place for key, place in new.items() if key in self._today}
        if not new:
            return {}
        vanished = {tuple(groups) for key, groups in last.items() if key not in self._today}
        moved = {key for key in new if tuple(self._today[key]) in vanished}
        arrived = rows.filter(pl.col("old_path") != pl.col("source_path"))
        arrived = arrived.select("lists", "source_path", "old_path").explode("lists")
        for key, path, old_path in arrived.filter(pl.col("lists").is_in(list(new))).iter_rows():
            if key not in moved and old_path.endswith(below := path.removeprefix(new[key])):
                old_id = make_id(listing.organization.name, old_path.removesuffix(below))
                moved |= {key} if last.get(old_id) == self._today[key] else set()
        return {key: self._today[key] for key in moved}


def is_real_widening() -> pl.Expr:
    """Nothing tells whether `hr` is fewer people than `staff`, unless one is the general list."""
    keeps_some = readers_of_both("acl", "had").is_not_null()
    falls_back = (pl.col("list_id") == pl.col("general_id")) & pl.col("list_id").ne_missing(
        pl.col("old_list_id")
    )
    return is_wider("acl", "had") & pl.col("had").is_not_null() & (keeps_some | falls_back)


def _frame(lists: dict[str, list[str]], key: str, groups: str) -> pl.DataFrame:
    return pl.DataFrame(
        [list(lists), list(lists.values())], {key: pl.String, groups: _GROUPS}, orient="col"
    )
