"""What the last run saw of the sources: each file's hash by its signature, and a digest of all.

The first saves opening a file, and the second tells the sensor that no run is due. Both are caches.
"""

from contextlib import suppress

import polars as pl

from cenote_pipeline.lake.files import write_file, write_frame
from cenote_pipeline.lake.partition import Partition

HASHES = dict.fromkeys(("document_id", "signature", "file_hash"), pl.String)


def load_hashes(partition: Partition) -> pl.DataFrame:
    with suppress(FileNotFoundError, pl.exceptions.PolarsError):
        return pl.read_parquet((partition.state / "hashes.parquet").read_bytes())
    return pl.DataFrame(schema=HASHES)


def save_hashes(partition: Partition, hashes: pl.DataFrame) -> None:
    write_frame(partition.state / "hashes.parquet", hashes, partition.scratch, read_whole=True)


def load_digest(partition: Partition) -> int | None:
    with suppress(FileNotFoundError):
        return int((partition.state / "listing.txt").read_text())
    return None


def save_digest(partition: Partition, digest: int) -> None:
    if digest != load_digest(partition):
        write_file(partition.state / "listing.txt", b"%d" % digest, partition.scratch)
