"""From a frame to the bytes of a Parquet file, and back."""

import io
from pathlib import Path

import polars as pl

ROW_GROUP = 1000
"""Rows are sorted by document, so a reader of one document decodes about this many."""


def to_parquet(frame: pl.DataFrame | pl.LazyFrame, read_whole: bool = False) -> memoryview:
    """What the pipeline reads whole is written for speed, and a table for size and look-ups."""
    buffer = io.BytesIO()
    if isinstance(frame, pl.LazyFrame):
        frame.sink_parquet(buffer, compression_level=1)
    elif read_whole:
        frame.write_parquet(buffer, compression="lz4", statistics=False)
    else:
        frame.write_parquet(buffer, compression_level=2, row_group_size=ROW_GROUP)
    return buffer.getbuffer()


def scan_as(
    source: list[Path] | Path | bytes, columns: pl.Schema, path_column: str = ""
) -> pl.LazyFrame:
    """With exactly these columns: one that a file lacks is null, and any other is left out."""
    return pl.scan_parquet(
        source,
        schema=columns,
        glob=False,
        hive_partitioning=False,
        missing_columns="insert",
        extra_columns="ignore",
        include_file_paths=path_column or None,
    )


def read_untrusted(source: Path) -> pl.DataFrame | None:
    """The rows of a file that may be damaged. Polars' own reader can end the process on one."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(source) as file:
            (table := file.read()).validate(full=True)
        return pl.DataFrame(table)
    except (pa.ArrowException, OSError, ValueError, pl.exceptions.PolarsError):
        return None
