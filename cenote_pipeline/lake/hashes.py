"""What the last run saw of the sources: each file's hash by its signature, and a digest of all.

The first saves opening a file, and the second tells the sensor that no run is due. Both are caches.
"""

from contextlib import suppress

import polars as pl

from cenote_pipeline.lake.checksums import sealed_parquet
from cenote_pipeline.lake.store import OrganizationStore

HASHES = dict.fromkeys(("document_id", "signature", "file_hash"), pl.String)


def load_hashes(store: OrganizationStore) -> pl.DataFrame:
    data = store.storage.read_sealed("hashes.parquet")
    return pl.read_parquet(data) if data else pl.DataFrame(schema=HASHES)


def save_hashes(store: OrganizationStore, hashes: pl.DataFrame) -> None:
    store.storage.write("hashes.parquet", sealed_parquet(hashes))


def load_digest(store: OrganizationStore) -> int | None:
    with suppress(FileNotFoundError, ValueError):
        return int(store.storage.read("listing.txt"))
    return None


def save_digest(store: OrganizationStore, digest: int) -> None:
    if digest != load_digest(store):
        store.storage.write("listing.txt", b"%d" % digest)
