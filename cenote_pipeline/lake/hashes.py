"""Each file's hash when it last had that signature, which saves opening it. It is only a cache."""

from contextlib import suppress

import polars as pl

from cenote_pipeline.lake.files import write_frame
from cenote_pipeline.lake.partition import Partition

HASHES = dict.fromkeys(("document_id", "signature", "file_hash"), pl.String)


def load_hashes(partition: Partition) -> pl.DataFrame:
    with suppress(FileNotFoundError, pl.exceptions.PolarsError):
        return pl.read_parquet((partition.state / "hashes.parquet").read_bytes())
    return pl.DataFrame(schema=HASHES)


def save_hashes(partition: Partition, hashes: pl.DataFrame) -> None:
    write_frame(partition.state / "hashes.parquet", hashes, partition.scratch, read_whole=True)
