"""The ids in the tables. They are UUIDv5, so they follow from their inputs for ever."""

from hashlib import sha1
from uuid import NAMESPACE_URL, uuid5

import polars as pl

_NAMESPACE = uuid5(NAMESPACE_URL, "cenote-pipeline")


def make_id(parent: str, name: str) -> str:
    """A document's parent is its organization; a version's and a chunk's is the document's id."""
    return str(uuid5(_NAMESPACE, f"{parent}/{name}"))


def make_ids(parents: pl.Series, names: pl.Series) -> pl.Series:
    """`make_id` row by row, spelled out because `uuid5` is slow. Null where one is."""
    joined = parents.cast(pl.String) + "/" + names.cast(pl.String)
    space, texts = _NAMESPACE.bytes, joined.fill_null("").cast(pl.Binary).to_list()
    hashes = [sha1(space + text, usedforsecurity=False).digest() for text in texts]
    digits = pl.Series(hashes, dtype=pl.Binary).bin.encode("hex")
    variant = digits.str.slice(16, 1).replace_strict(list("0123456789abcdef"), list("89ab" * 4))
    part = digits.str.slice
    ids = pl.format(
        "{}-{}-5{}-{}{}-{}", part(0, 8), part(8, 4), part(13, 3), variant, part(17, 3), part(20, 12)
    )
    return pl.select(pl.when(joined.is_not_null()).then(ids)).to_series()
