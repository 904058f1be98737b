"""Rows of a table on their way to a worker, which may have no access to the lake."""

from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import polars as pl

from cenote_pipeline.lake.parquet import scan_as


class HoldsFrames:
    """The base of whatever carries a frame to a worker. Its frames are pickled as Parquet.

    A null that Polars has read may still point at another row's value, and Polars' own pickle
    copies that value for each such null. Parquet stores no null's value, and a repeated one once.
    """

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: _AsParquet(value) if isinstance(value, pl.DataFrame) else value
            for name, value in vars(self).items()
        }


@dataclass(frozen=True)
class _AsParquet:
    frame: pl.DataFrame

    def __reduce__(self) -> tuple[Any, ...]:
        self.frame.write_parquet(buffer := BytesIO(), compression="uncompressed", statistics=False)
        return pl.read_parquet, (buffer.getvalue(),)


@dataclass(frozen=True)
class Parcel(HoldsFrames):
    """Parquet files travel as they are stored, so that only the worker pays for decoding them."""

    rows: pl.DataFrame
    """Those that are decoded already. Even an empty frame says which columns are wanted."""
    files: Sequence[tuple[bytes, pl.Expr]] = ()
    """Each with a filter for the rows that belong to the parcel."""

    def scan(self) -> pl.LazyFrame:
        stored = (scan_as(data, self.rows.schema).filter(wanted) for data, wanted in self.files)
        return pl.concat([self.rows.lazy(), *stored])
