"""What the last run saw of the sources: each file's hash by its signature, and a digest of all.

The first saves opening a file, and the second tells the sensor that no run is due. Both are caches.
"""

from contextlib import suppress

import polars as pl

from cenote_pipeline.lake.files import write_file, write_frame
from cenote_pipeline.lake.store import OrganizationStore

HASHES = dict.fromkeys(("document_id", "signature", "file_hash"), pl.String)


def load_hashes(store: OrganizationStore) -> pl.DataFrame:
    with suppress(FileNotFoundError, pl.exceptions.PolarsError):
        return pl.read_parquet((store.state / "hashes.parquet").read_bytes())
    return pl.DataFrame(schema=HASHES)


def save_hashes(store: OrganizationStore, hashes: pl.DataFrame) -> None:
    write_frame(store.state / "hashes.parquet", hashes, store.scratch, read_whole=True)


def load_digest(store: OrganizationStore) -> int | None:
    with suppress(FileNotFoundError):
        return int((store.state / "listing.txt").read_text())
    return None


def save_digest(store: OrganizationStore, digest: int) -> None:
    if digest != load_digest(store):
        write_file(store.state / "listing.txt", b"%d" % digest, store.scratch)
