"""A source on S3: one listing for all its folders, and keys that are taken as they are.

s3fs makes the client, so that its options work. Its paths are not used, since it cuts a key at
`?versionId=`, and its downloads do not say which version of an object they got.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from io import BytesIO
from typing import Any, BinaryIO

from cenote_pipeline.project.model import Source
from cenote_pipeline.sources.entry import Entry
from cenote_pipeline.sources.remote import RemoteDrive

_PIECE_BYTES = 1 << 20
_ATTEMPTS = 3
"""For a download that breaks off. s3fs itself repeats a request that gets no answer."""


class S3Drive(RemoteDrive):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._bucket, self._prefix, _ = self._system.split_path(self._root)
        self._prefix = self._prefix.lstrip("/")

    def entries(self, folder: str) -> list[Entry]:
        return self._folders.get(folder, [])

    @cached_property
    def _folders(self) -> dict[str, list[Entry]]:
        folders: dict[str, list[Entry]] = defaultdict(list)
        with self._listing():
            for found in self._objects():
                _add(folders, found["Key"].removeprefix(self._prefix), found)
            is_absent = not folders and bool(self._prefix)
            if is_absent and not self._is_file():
                raise FileNotFoundError
        if is_absent:
            raise OSError(0, "It is a file, not a folder")
        self.is_listed = True
        return folders

    def _objects(self) -> Iterator[dict[str, Any]]:
        page = self._page(Prefix=self._prefix)
        yield from page.get("Contents", ())
        while page.get("IsTruncated"):
            page = self._page(Prefix=self._prefix, ContinuationToken=page["NextContinuationToken"])
            yield from page.get("Contents", ())

    def _is_file(self) -> bool:
        key = self._prefix.rstrip("/")
        return any(o["Key"] == key for o in self._page(Prefix=key, MaxKeys=1).get("Contents", ()))

    def _probe(self) -> None:
        self._page(Prefix=self._prefix, MaxKeys=1)

    def _page(self, **arguments: object) -> dict[str, Any]:
        return dict(self._system.call_s3("list_objects_v2", Bucket=self._bucket, **arguments))

    def _content(self, path: str) -> bytes:
        self._download(path, file := BytesIO())
        return file.getvalue()

    def _download(self, path: str, file: BinaryIO) -> None:
        """In one request: in several ranges, an object that is replaced could arrive half old."""
        from fsspec.asyn import sync

        for left in reversed(range(_ATTEMPTS)):
            answer = self._system.call_s3(
                "get_object", Bucket=self._bucket, Key=self._prefix + path
            )
            try:
                sync(self._system.loop, _copy, answer["Body"], file)
                break
            except Exception:
                if not left:
                    raise
                file.seek(0)
                file.truncate()
        if "ETag" in answer:
            self.received[path] = _signature(file.tell(), answer["ETag"])


async def _copy(body: Any, file: BinaryIO) -> None:
    try:
        while piece := await body.read(_PIECE_BYTES):
            file.write(piece)
    finally:
        body.close()


def _add(folders: dict[str, list[Entry]], key: str, found: dict[str, Any]) -> None:
    """Enter an object in its folder, and each new folder above it in the one above that."""
    folder, rest = "", key
    entries = folders[folder]
    while "/" in rest and not rest.startswith("/"):
        name, _, rest = rest.partition("/")
        if (folder := f"{folder}{name}/") not in folders:
            entries.append(Entry(name, "folder"))
        entries = folders[folder]
    if not rest or rest.endswith("/"):
        return  # Consoles write an empty object for each folder.
    size, tag = found["Size"], found.get("ETag")
    signature = _signature(size, tag or str(found.get("LastModified")))
    entries.append(Entry(rest, "no_path" if rest.startswith("/") else "file", size, signature))


def _signature(size: int, tag: str) -> str:
    """Some servers quote an ETag in a listing and not in a header, or mark it as weak."""
    return f"{size}:" + tag.removeprefix("W/").strip('"')
