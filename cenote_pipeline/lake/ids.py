"""The ids in the tables. They are UUIDv5, so they follow from their inputs for ever."""

from hashlib import sha1
from uuid import NAMESPACE_URL, uuid5

import polars as pl

_NAMESPACE = uuid5(NAMESPACE_URL, "cenote-pipeline").bytes
_VARIANT = dict(zip("0123456789abcdef", "89ab" * 4, strict=True))


def make_id(parent: str, name: str) -> str:
    """`uuid5` of `parent/name`, spelled out here because that is four times as fast.

    A document's parent is its organization; a version's and a chunk's is the document's id.
    """
    h = sha1(_NAMESPACE + f"{parent}/{name}".encode(), usedforsecurity=False).hexdigest()
    return f"{h[:8]}-{h[8:12]}-5{h[13:16]}-{_VARIANT[h[16]]}{h[17:20]}-{h[20:32]}"


def make_ids(parents: pl.Series, names: pl.Series) -> pl.Series:
    """`make_id` row by row; null where either side is."""
    pairs = zip(parents.to_list(), names.to_list(), strict=True)
    return pl.Series(
        [parent and name and make_id(parent, name) for parent, name in pairs], dtype=pl.String
    )
