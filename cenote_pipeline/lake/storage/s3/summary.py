"""One object that answers most questions about an organization's files, and is only a cache.

It is a ZIP file with the manifests, and with an outline of each pack and live part: its rows
without their text. With it, a run on an empty machine downloads only the texts that it needs.
"""

import io
import zipfile
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from cenote_pipeline.lake.storage.s3.downloads import keep
from cenote_pipeline.lake.storage.s3.lease import Head

SUMMARY = "summary.zip"
TEXT_COLUMNS = frozenset({"content", "document", "heading", "heading_path", "links", "vector"})
_ALWAYS = ("texts/", "candidates/", "vectors/", "parts/catalogue-", "parts/memory-")


def outline_member(token: str) -> str:
    return f"{token}/outline"


def members(head: Head) -> dict[str, str]:
    """What the summary should hold: paths in the folder of downloads, each with its file's name."""
    live = {
        token
        for table, published in head.published.items()
        if table != "changes"  # It only grows, and a run does not read it.
        for token in published.tokens
    }
    found = {}
    for name, file in head.files.items():
        if name.startswith("versions/"):
            found[f"{file.token}/{name}"] = name
        elif name.endswith(".parquet") and (
            name.startswith(_ALWAYS) or (name.startswith("parts/") and file.token in live)
        ):
            found[outline_member(file.token)] = name
    return found


def table_of(name: str) -> str:
    return name.removeprefix("parts/").split("/")[0].split("-")[0]


def write_outline(rows: pl.LazyFrame, path: Path) -> None:
    frame = rows.drop(TEXT_COLUMNS, strict=False).collect()
    frame.write_parquet(buffer := io.BytesIO(), compression_level=1, statistics=False)
    keep(path, buffer.getbuffer())


def pack(folder: Path, paths: Iterable[str]) -> memoryview:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for path in paths:
            archive.writestr(zipfile.ZipInfo(path), (folder / path).read_bytes())
    return buffer.getbuffer()


def unpack(summary: Path, folder: Path, wanted: Iterable[str]) -> set[str] | None:
    """Give all its members, or None if it is damaged. Each member has a checksum."""
    try:
        with zipfile.ZipFile(summary) as archive:
            found = set(archive.namelist())
            for path in found.intersection(wanted):
                keep(folder / path, archive.read(path))
        return found
    except (zipfile.BadZipFile, EOFError, NotImplementedError, RuntimeError, ValueError):
        return None
