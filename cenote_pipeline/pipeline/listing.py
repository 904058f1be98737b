"""The first stage: every file of an organization's sources, with its labels. None is opened."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from cenote_pipeline.errors import ReadError, RefusedError
from cenote_pipeline.extraction import reader_hint
from cenote_pipeline.lake.ids import make_id
from cenote_pipeline.lake.partition import Partition
from cenote_pipeline.lake.schemas import SCHEMAS
from cenote_pipeline.pipeline.sources.entry import Entry
from cenote_pipeline.pipeline.sources.labelling import LABEL_COLUMNS, Labelling
from cenote_pipeline.pipeline.sources.sidecars import read_sidecars
from cenote_pipeline.pipeline.sources.walk import Walk, digest_of, portable
from cenote_pipeline.project.labels import merge_labels
from cenote_pipeline.project.model import Labels, Organization, Plugins, Source

_NAMES = ["document_id", "source_path", "source", "error_code", *LABEL_COLUMNS]
FILES = pl.Schema(
    {name: SCHEMAS["catalogue"][name] for name in _NAMES}
    | dict.fromkeys(("cause", "hint", "signature", "location"), pl.String())
    | {"size": pl.Int64(), "is_settled": pl.Boolean()}
)
"""`location` is the path that the drive knows, as JSON, where it differs from `source_path`."""

_NOT_READ = {
    "folder": ("hidden", "The folder is hidden, so it is not entered."),
    "link": ("link", "This link leaves the source, or leads to no file, so it is not followed."),
    "special": ("unsupported", "This is a pipe, a socket or a device, not a file."),
}


@dataclass
class Listing:
    files: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=FILES))
    excluded_files: int = 0
    excluded_folders: int = 0
    digest: int = 0
    """What the sensor compares."""


def list_files(
    organization: Organization, lake: Path, previous: pl.DataFrame, missing_ok: bool = False
) -> Listing:
    """`previous` is the live catalogue, which stands in for a folder that cannot be listed."""
    listing = Listing(digest=digest_of(organization))
    for source in organization.sources:
        try:
            _Lister(organization, source, lake, previous, listing).run()
        except OSError as error:
            is_absent = isinstance(error, FileNotFoundError)
            if not missing_ok and not (is_absent and _needs_no_folder(organization, lake)):
                raise RefusedError(
                    f"The source {source.location} cannot be listed: {error.strerror}. "
                    "Check that it exists, is mounted and may be read."
                ) from None
    listing.files = listing.files.sort("document_id")
    return listing


def hint_of(name: str, plugins: Plugins) -> str:
    """What a file's name says about its reader. Raises `ReadError` if it says to skip the file."""
    for suffix, reader in plugins.readers.items():
        if name.lower().endswith(suffix) and not name.startswith((".", "~$")):
            return f"plugin {reader}"
    return reader_hint(name)


def _needs_no_folder(organization: Organization, lake: Path) -> bool:
    """Whether nobody named a source, and all its documents were stored through the library."""
    partition = Partition(lake, organization.name)
    live = partition.live()
    if not live or live.purged or organization.folder or organization.sources[0].name:
        return False
    return partition.scan(live, "catalogue").select("source").drop_nulls().collect().is_empty()


class _Lister:
    def __init__(
        self,
        organization: Organization,
        source: Source,
        lake: Path,
        previous: pl.DataFrame,
        listing: Listing,
    ) -> None:
        self.organization, self.source = organization, source
        self.previous, self.listing = previous, listing
        self.walk = Walk(organization, source, lake)
        self.labelling = Labelling(organization, source)
        self.rows: list[dict[str, Any]] = []
        self.taken: set[str] = set()

    def run(self) -> None:
        pending: list[tuple[str, Labels]] = [("", {})]
        while pending:
            path, labels = pending.pop()
            try:
                folder = self.walk.folder(path)
            except OSError as error:
                if not path or self.source.is_remote:
                    raise
                self._add_unlisted(portable(path), labels, error)
                continue
            own = read_sidecars(self.walk, path, folder) if self.organization.sidecars else {}
            labels = merge_labels(labels, own.get("", {}))
            for entry in folder.files:
                near = own and own.get(portable(entry.name))
                self._add_file(path, entry, merge_labels(labels, near) if near else labels)
            pending += [(subfolder, labels) for subfolder in folder.subfolders]
            folders = sum(entry.kind == "folder" for entry in folder.excluded)
            self.listing.excluded_folders += folders
            self.listing.excluded_files += len(folder.excluded) - folders
            self.listing.digest += folder.digest
        self._flush()

    def _add_file(self, folder: str, entry: Entry, labels: Labels) -> None:
        location = folder + entry.name
        path = portable(location) + ("/" if entry.kind == "folder" else "")
        columns = self.labelling.columns(path, labels)
        row = dict(columns, size=entry.size, signature=entry.signature, is_settled=entry.is_settled)
        if not location.isascii():
            # On Linux two names may differ only in how their accents are composed.
            if path in self.taken:
                path = os.fsencode(location).decode("ascii", "backslashreplace")
            self.taken.add(path)
        if location != path or self.source.name:
            row["location"] = json.dumps(location)
        try:
            if entry.kind != "file":
                raise ReadError(*_NOT_READ[entry.kind])
            row["hint"] = hint_of(entry.name, self.organization.plugins)
            if self.organization.require_acl and not row["acl"]:
                raise ReadError(
                    "no_acl", "It has no access list. Give it one in a rule or sidecar."
                )
        except ReadError as error:
            row |= {"error_code": error.code, "cause": error.cause}
        self._add(path, row)

    def _add_unlisted(self, folder: str, inherited: Labels, error: OSError) -> None:
        """A folder that cannot be listed has lost no document: each is kept, as failed."""
        cause = f"The folder cannot be listed: {error.strerror}. Check its permissions."
        failure = {"error_code": "inaccessible", "cause": cause}
        self._add(folder, self.labelling.columns(folder, inherited) | failure)
        prefix = self.source.source_path(folder)
        below = self.previous.filter(pl.col("source_path").str.starts_with(prefix))
        for old in below.drop_nulls(["text_key", "source"]).iter_rows(named=True):
            kept = {key: old[key] for key in ("department", "category")}
            kept["metadata"] = json.loads(old["metadata"])
            kept["url"] = None if old["cites_pages"] else old["url"]
            # A sidecar in there may still say so, and a rule that has gone may have hidden one.
            if old["acl_origin"] == "cenote.yaml" or (old["acl_origin"] or "").startswith(prefix):
                kept |= {"acl": old["acl"], "acl_origin": old["acl_origin"]}
            path = folder + old["source_path"].removeprefix(prefix)
            self._add(path, self.labelling.columns(path, inherited | kept) | failure)

    def _add(self, path: str, row: dict[str, Any]) -> None:
        row["source_path"] = source_path = self.source.source_path(path)
        row["document_id"] = make_id(self.organization.name, source_path)
        row["source"] = self.source.name
        self.rows.append(row)
        if len(self.rows) == 10_000:
            self._flush()

    def _flush(self) -> None:
        # By way of JSON, Polars builds the list column ten times as fast as from Python's lists.
        if self.rows:
            rows = pl.read_ndjson(msgspec.json.Encoder().encode_lines(self.rows), schema=FILES)
            self.listing.files, self.rows = pl.concat([self.listing.files, rows]), []
