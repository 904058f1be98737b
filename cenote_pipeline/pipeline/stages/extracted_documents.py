"""The second stage: a cleaned text for each file. Only bytes that are new reach a reader."""

import json
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from typing import Any, NamedTuple

import polars as pl

from cenote_pipeline.errors import ReadError
from cenote_pipeline.lake.hashes import HASHES, load_hashes, save_hashes
from cenote_pipeline.lake.schemas import READING, frame_of
from cenote_pipeline.pipeline.resources import Caches, Workers, milliseconds_since
from cenote_pipeline.project.model import Organization
from cenote_pipeline.readers import check_file_size
from cenote_pipeline.sources.drive import open_drive
from cenote_pipeline.workers.pool import BATCH_BYTES
from cenote_pipeline.workers.tasks import read_file

_KEY = ["file_hash", "hint"]
_RESULT = [*_KEY, "error_code", "cause", *READING]
TRIED_AGAIN = ["crashed", "max_seconds", "max_memory_mb", "plugin", "ocr_unavailable"]
"""Failures that may not be the file's own, so the next run does not take them on trust."""
_OPENED = dict.fromkeys(("document_id", "signature", "file_hash", "error_code", "cause"), pl.String)
_DOWNLOADS = 8


class _File(NamedTuple):
    document_id: str
    source: str
    source_path: str
    location: str | None
    hint: str
    size: int
    signature: str


@dataclass(frozen=True)
class Extracted:
    files: pl.DataFrame
    """With their `file_hash`, and either the `READING` columns or an error."""
    read: int
    milliseconds: float


def read_files(
    files: pl.DataFrame,
    cached: pl.DataFrame,
    organization: Organization,
    caches: Caches,
    workers: Workers,
) -> Extracted:
    started, read = time.perf_counter(), 0
    known = cached.filter(
        pl.lit(caches.is_trusted), ~pl.col("error_code").is_in(TRIED_AGAIN).fill_null(False)
    )
    hashes = load_hashes(caches.store).filter(caches.is_trusted)
    files = files.join(hashes, on=["document_id", "signature"], how="left", maintain_order="left")
    is_too_large = pl.col("size") > workers.settings.max_file_mb * 1_000_000
    files = files.with_columns(file_hash=pl.when(~is_too_large).then("file_hash"))
    wanted = files.filter(pl.col("error_code").is_null())
    wanted = wanted.join(known, on=_KEY, how="anti", maintain_order="left")
    if wanted.height:
        opened, new = _Reader(organization, caches, workers, known).read(wanted)
        read = sum(frame.height for frame in new)
        # A file that vanished since the listing is a deletion like any other.
        files = files.update(opened, on="document_id", include_nulls=True).filter(
            pl.col("error_code").ne_missing("vanished")
        )
        known = pl.concat([known, *new])
    if not (settled := files.filter("is_settled").select(*HASHES).drop_nulls()).equals(hashes):
        save_hashes(caches.store, settled)
    is_opened = pl.col("error_code").is_null()
    files = (
        files.with_columns(hint=pl.when(is_opened).then("hint"))
        .join(known, on=_KEY, how="left")
        .with_columns(pl.coalesce(name, f"{name}_right") for name in ("error_code", "cause"))
        .drop("error_code_right", "cause_right", "hint", "signature", "location", "is_settled")
    )
    return Extracted(files, read, milliseconds_since(started))


def cached_readings(caches: Caches) -> pl.DataFrame:
    """The newest result for each file hash and hint that today's readers would give again."""
    rows = caches.texts.scan().drop("document", "pack").drop_nulls("hint")
    rows = rows.with_columns(used_ocr=pl.col("ocr_confidence").is_not_null())
    kind = ["recipe", "hint", "content_type", "used_ocr"]
    kinds = rows.select(kind).unique().collect()
    holds = pl.Series([caches.keys.holds(*values) for values in kinds.rows()], dtype=pl.Boolean)
    rows = rows.join(
        kinds.filter(holds).lazy(), on=kind, how="semi", nulls_equal=True, maintain_order="left"
    )
    return rows.unique(_KEY, keep="last").select(_RESULT).collect()


class _Reader:
    """Opens each file once, here, so that its hash and its text come from the same bytes."""

    def __init__(
        self, organization: Organization, caches: Caches, workers: Workers, known: pl.DataFrame
    ) -> None:
        self.caches, self.workers, self.sent = caches, workers, 0
        self.is_remote = any(source.is_remote for source in organization.sources)
        self.drives = {source.name: open_drive(source) for source in organization.sources}
        self.seen = set(known.select(pl.concat_str(_KEY)).to_series().to_list())
        self.opened: list[tuple[str | None, ...]] = []

    def read(self, files: pl.DataFrame) -> tuple[pl.DataFrame, list[pl.DataFrame]]:
        """Each file's hash or why it has none, and the new readings."""
        workers, texts, received, new = self.workers, self.caches.texts, 0, []
        task = partial(read_file, workers.settings, workers.plugins)
        with texts.writing():
            for results in workers.work_through(task, self._work(files)):
                rows = frame_of([self._row(*tag, result) for tag, result in results], "texts")
                texts.add(rows)
                new.append(rows.select(_RESULT))
                received += len(results)
                workers.progress("Reading", len(self.opened) - self.sent + received, files.height)
        return pl.DataFrame(self.opened, schema=_OPENED, orient="row"), new

    def _work(self, files: pl.DataFrame) -> Iterator[tuple[tuple[str, str], Any, int]]:
        for file, data in self._contents(map(_File._make, files.select(_File._fields).iter_rows())):
            if isinstance(data, ReadError):
                self.opened.append((file.document_id, None, None, data.code, data.cause))
                continue
            file_hash = sha256(data).hexdigest()
            self.opened.append((file.document_id, file.signature, file_hash, None, None))
            if file_hash + file.hint not in self.seen:
                self.seen.add(file_hash + file.hint)
                self.sent += 1
                # A small scan or archive may take seconds, so it gets a worker of its own.
                is_text = b"\0" not in data[:1000] and not data.startswith(b"%PDF")
                yield (
                    (file_hash, file.hint),
                    (data, file.hint),
                    len(data) if is_text else BATCH_BYTES,
                )

    def _contents(self, files: Iterator[_File]) -> Iterator[tuple[_File, bytes | ReadError]]:
        if not self.is_remote:
            yield from map(self._open, files)
            return
        with ThreadPoolExecutor(_DOWNLOADS) as threads:
            ahead: deque[Future[tuple[_File, bytes | ReadError]]] = deque()
            for file in files:
                ahead.append(threads.submit(self._open, file))
                while len(ahead) > (_DOWNLOADS if file.size < 50_000_000 else 0):
                    yield ahead.popleft().result()
            yield from (download.result() for download in ahead)

    def _open(self, file: _File) -> tuple[_File, bytes | ReadError]:
        try:
            check_file_size(file.size, self.workers.settings)
            path = json.loads(file.location) if file.location else file.source_path
            data = (drive := self.drives[file.source]).read(path)
            # An object may have been replaced since the listing, and may be put back later.
            return file._replace(signature=drive.received.pop(path, file.signature)), data
        except ReadError as error:
            return file, error
        except FileNotFoundError:
            return file, ReadError("vanished", "")
        except OSError as error:
            cause = f"It cannot be opened: {error.strerror}. Check its permissions."
            return file, ReadError("inaccessible", cause)

    def _row(self, file_hash: str, hint: str, result: dict[str, Any] | ReadError) -> dict[str, Any]:
        if isinstance(result, ReadError):
            row: dict[str, Any] = {"error_code": result.code, "cause": result.cause}
        else:
            row = result | {"text_file_hash": file_hash}
        used_ocr = row.get("ocr_confidence") is not None
        recipe = self.caches.keys.reading(hint, row.get("content_type"), used_ocr)
        return row | {"file_hash": file_hash, "hint": hint, "recipe": recipe}
