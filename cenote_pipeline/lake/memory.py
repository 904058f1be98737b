"""What the decision on access remembers beside the live catalogue: digests and lists, no names."""

from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from cenote_pipeline.lake.descent import BYTES
from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.rows import padded
from cenote_pipeline.lake.store import OrganizationStore

READERS_SO_FAR = pl.coalesce("granted", "acl")
"""Of a catalogue entry."""


@dataclass(frozen=True)
class Memory:
    """Its rows are of these kinds.

    `departed`: a restricted path or text that is no longer live, with its last list.
    `purged`: bytes that must stay out.
    `list`: what a sidecar or a rule said at the last run.
    `accepted`: a mistake that someone has let pass.
    `exclusion`: how many folders a line of `exclude` left out.
    """

    rows: pl.DataFrame

    @classmethod
    def load(cls, store: OrganizationStore, live: Manifest | None) -> "Memory":
        """Where it is lost, or was never kept, the kept versions tell what has departed."""
        if live and "memory" in live.parts:
            return cls(store.scan(live, "memory").collect())
        memory = cls(store.scan(None, "memory").collect())
        versions = (store.scan(store.manifest(n), "catalogue").collect() for n in store.versions())
        for before, after in pairwise(versions):
            memory = memory.after(before, after)
        return memory

    def of(self, kind: str) -> pl.DataFrame:
        return self.rows.filter(kind=kind)

    def replacing(self, **kinds: pl.DataFrame) -> "Memory":
        new = (padded(rows.with_columns(kind=pl.lit(k)), "memory") for k, rows in kinds.items())
        rows = pl.concat([self.rows.filter(~pl.col("kind").is_in(list(kinds))), *new])
        return Memory(rows.unique().sort("kind", "key", "list_id", "acl"))

    def after(self, previous: pl.DataFrame, catalogue: pl.DataFrame) -> "Memory":
        """With the paths and texts that have left, and without those that are back."""
        known = self.of("departed").select("key", "acl", "list_id")
        # One that only a mistake has kept back was never given a list to remember.
        had = previous.filter(pl.col("granted").is_null() | (pl.col("granted").list.len() > 0))
        is_open = READERS_SO_FAR.list.len().eq_missing(0)
        if known.is_empty() and had.select(is_open.all()).item():
            return self
        live = _by_key(catalogue).select("key")
        left = _by_key(had).join(live, "key", "anti")
        left = left.filter(~pl.col("acl").list.len().eq_missing(0).any().over("key"))
        return self.replacing(departed=pl.concat([known.join(live, "key", "anti"), left]))


def _by_key(entries: pl.DataFrame) -> pl.DataFrame:
    keys = (pl.col("document_id"), BYTES)
    rows = (
        entries.select(key.alias("key"), READERS_SO_FAR.alias("acl"), "list_id") for key in keys
    )
    return pl.concat(rows).drop_nulls("key")
