"""The Delta logs of the public tables.

deltalake writes every entry, in a local copy of the log's end, and the entry is then uploaded if
no other has taken its number. Working on the bucket itself, deltalake reads a checkpoint in many
ranges and several times over, which comes to about fifty requests for one commit.
"""

import random
import re
import time
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import polars as pl
from deltalake import DeltaTable, Schema
from deltalake.exceptions import DeltaError
from deltalake.transaction import AddAction, RemoveAction

from cenote_pipeline.errors import DamageError, StorageError
from cenote_pipeline.lake.schemas import SCHEMAS
from cenote_pipeline.lake.storage.s3.bucket import Bucket, in_parallel
from cenote_pipeline.lake.storage.s3.downloads import downloads_folder, keep

COMMITS_PER_CHECKPOINT = 3
"""Opening a table costs a request for each commit since the last checkpoint."""
COMMITS_KEPT = 1000
_PARTITION = "organization_id"
_LONGEST_FOLDER = 255
"""Characters. Stores that keep objects as files, such as MinIO, take no more."""
_ATTEMPTS = 30
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.05, 2
_ENTRY = re.compile(r"\d{20}\.(json|checkpoint[\d.]*\.parquet)")


def partition_folder(organization: str) -> str:
    """Escaped as Hive does it, since some readers take the name from there and not from the log."""
    folder = f"{_PARTITION}={quote(organization, safe='')}"
    return folder if len(folder) <= _LONGEST_FOLDER else hashed_folder(organization)


def hashed_folder(organization: str) -> str:
    """What format 2 had for every name. No name can begin with `_`."""
    is_plain = re.fullmatch(r"[\w.-]+", organization, re.ASCII)
    name = organization if is_plain else "_" + sha256(organization.encode()).hexdigest()[:16]
    return f"{_PARTITION}={name}"


def copy_key(table: str, folder: str, token: str) -> str:
    return f"{table}/{folder}/part-{token}.parquet"


def replace_partition(
    bucket: Bucket, table: str, organization: str, sizes: dict[str, int], fence: Callable[[], None]
) -> tuple[str, str]:
    """Make these files, by their paths in the table, the organization's.

    Gives the key and the ETag of the log's last entry. `fence` raises unless the lease is still
    held. It is called after the log is read, and a commit counts only as the very next entry, so
    an ousted writer never undoes its successor's.
    """
    for attempt in range(_ATTEMPTS):
        with TemporaryDirectory(dir=downloads_folder()) as folder:
            log = _LogCopy(bucket, table, Path(folder))
            try:
                log.download()
                _commit(_open(folder, table, log.is_empty), organization, sizes)
            except (DeltaError, FileNotFoundError):
                raise DamageError(
                    f"The log of the Delta table {bucket.url}/{table} is damaged. Delete its "
                    "folder _delta_log: each organization's next run then enters its rows again."
                ) from None
            if last := log.upload(fence):
                return last
        longest = min(_LONGEST_PAUSE_SECONDS, _FIRST_PAUSE_SECONDS * 2**attempt)
        time.sleep(random.uniform(0, longest))
    raise StorageError(f"Others keep writing to {bucket.url}/{table}. Try again later.")


def _open(folder: str, table: str, is_new: bool) -> DeltaTable:
    """With any column that a later release has added."""
    columns = pl.DataFrame(schema=SCHEMAS[table]).to_arrow(compat_level=pl.CompatLevel.oldest())
    schema = Schema.from_arrow(columns.schema)
    if is_new:
        properties = {"delta.checkpointInterval": str(COMMITS_PER_CHECKPOINT)}
        return DeltaTable.create(folder, schema, partition_by=_PARTITION, configuration=properties)
    delta = DeltaTable(folder)
    known = {field.name for field in delta.schema().fields}
    if missing := [field for field in schema.fields if field.name not in known]:
        delta.alter.add_columns(missing)
    return delta


def _commit(delta: DeltaTable, organization: str, sizes: dict[str, int]) -> None:
    """No statistics go into the log, since they would quote text that a purge must erase."""
    folders = {partition_folder(organization), hashed_folder(organization)}
    paths, now = (uri.split("/")[-2:] for uri in delta.file_uris()), int(time.time() * 1000)
    present = {f"{folder}/{name}" for folder, name in paths if folder in folders}
    partition: dict[str, str | None] = {_PARTITION: organization}
    actions: list[AddAction | RemoveAction] = [
        *(AddAction(p, sizes[p], partition, now, True, "{}") for p in sizes if p not in present),
        *(RemoveAction(path, True, now, None, partition) for path in present - set(sizes)),
    ]
    if actions:
        delta.create_write_transaction(actions, "append", delta.schema(), _PARTITION)


class _LogCopy:
    """A table's log from its last checkpoint on."""

    def __init__(self, bucket: Bucket, table: str, folder: Path) -> None:
        self._bucket, self._prefix = bucket, f"{table}/_delta_log"
        self._folder = folder / "_delta_log"
        self._etags: dict[str, str] = {}

    @property
    def is_empty(self) -> bool:
        return not self._etags

    def download(self) -> None:
        hint = self._bucket.get(f"{self._prefix}/_last_checkpoint")
        version = re.search(rb'"version":\s*(\d+)', hint.data) if hint else None
        after = f"{self._prefix}/{int(version[1]):020}" if version else None
        listed = {
            name: found.etag
            for key, found in self._bucket.objects(self._prefix, after).items()
            if _ENTRY.fullmatch(name := key.removeprefix(f"{self._prefix}/"))
        }
        first = max((n for n in listed if n.endswith(".checkpoint.parquet")), default="")
        self._etags = {name: etag for name, etag in listed.items() if name >= first}
        in_parallel(
            lambda name: keep(self._folder / name, self._bucket.download(f"{self._prefix}/{name}")),
            self._etags,
        )

    def upload(self, fence: Callable[[], None]) -> tuple[str, str] | None:
        """Give the last entry's key and ETag, or None if another commit came first."""
        new = sorted(path for path in self._folder.iterdir() if path.name not in self._etags)
        if commits := [path for path in new if path.suffix == ".json"]:
            fence()
        for path in commits:
            etag = self._bucket.swap(f"{self._prefix}/{path.name}", path.read_bytes(), None)
            if etag is None:
                return None
            self._etags[path.name] = etag
        for path in new:  # A checkpoint, and then the pointer to it.
            if path.suffix == ".parquet" or path.name == "_last_checkpoint":
                self._bucket.put(f"{self._prefix}/{path.name}", path.read_bytes())
        last = max(name for name in self._etags if name.endswith(".json"))
        if any(path.suffix == ".parquet" for path in new):
            self._drop_old_entries(int(last.removesuffix(".json")))
        return f"{self._prefix}/{last}", self._etags[last]

    def _drop_old_entries(self, checkpoint: int) -> None:
        end = checkpoint - COMMITS_KEPT
        self._bucket.delete(
            f"{self._prefix}/{version:020}.{kind}"
            for version in range(max(0, end - COMMITS_PER_CHECKPOINT), end)
            for kind in ("json", "checkpoint.parquet")
        )
