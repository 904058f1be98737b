"""The members that had a text in the live version, for a container that now fails."""

from collections import defaultdict
from functools import cached_property

import polars as pl

from cenote_pipeline.errors import CLOSING_CODES, SKIPPED_CODES
from cenote_pipeline.sources.contents import Listed
from cenote_pipeline.sources.items import INSIDE, Item
from cenote_pipeline.sources.labels import OF_RECORD


class LastMembers:
    def __init__(self, previous: pl.DataFrame) -> None:
        self._previous = previous
        self._is_container = pl.col("document_id").is_in(pl.col("parent_id").drop_nulls().implode())
        self.containers = previous.filter(self._is_container).select(
            "source_path",
            parent_id="document_id",
            # One that is renamed while it is broken still has the bytes that failed last time.
            failed_hash=pl.when(pl.col("status") == "failed").then("file_hash"),
        )

    def contents(self, container: Item) -> list[Listed]:
        if not container.error or container.error[0] in SKIPPED_CODES | CLOSING_CODES:
            return []
        found = self._by_container
        return found.get(container.source_path) or found.get(container.file_hash or "", [])

    @cached_property
    def _by_container(self) -> dict[str, list[Listed]]:
        members = self._previous.filter(self._is_container | pl.col("text_key").is_not_null())
        members = members.join(self.containers, on="parent_id", suffix="_outer").sort("source_path")
        found: dict[str, list[Listed]] = defaultdict(list)
        for row in members.iter_rows(named=True):
            name = row["source_path"].removeprefix(row["source_path_outer"] + INSIDE)
            entry = Listed(name, 0, row["file_hash"], claimed="")
            if row["content_type"] == "record":
                acl = row["acl"] if row["list_id"] == OF_RECORD else None
                entry.labels = {"url": row["url"], "acl": acl}
            found[row["source_path_outer"]].append(entry)
        for path, _, failed_hash in self.containers.drop_nulls().rows():
            found[failed_hash] = found[path]
        return dict(found)
