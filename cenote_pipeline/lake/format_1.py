"""Telling whether a file of format 1, which has no checksum, is sound."""

from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

import polars as pl


def read_untrusted(source: Path | BinaryIO) -> pl.DataFrame | None:
    """The rows of a file that may be damaged. Polars' own reader can end the process on one."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(source) as file:
            (table := file.read()).validate(full=True)
        return pl.DataFrame(table)
    except (pa.ArrowException, OSError, ValueError, pl.exceptions.PolarsError):
        return None


def sound_rows(path: Path, size: int | None) -> pl.DataFrame | None:
    """Its rows, if it has the length that was recorded, and each text the hash beside it."""
    if not path.exists() or size not in (None, path.stat().st_size):
        return None
    if (rows := read_untrusted(path)) is None:
        return None
    for key, text in (("content_hash", "content"), ("text_key", "document")):
        if key in rows and text in rows:
            pairs = rows.select(key, pl.col(text).cast(pl.Binary)).drop_nulls().iter_rows()
            if not all(sha256(data).hexdigest().startswith(digest) for digest, data in pairs):
                return None
    return rows
