"""What has changed in an organization's sources since its last run.

The digest of a listing says whether anything has, and the files' hashes say what. The sensor asks
the first, `status` the second, and the schedule both.
"""

import json
import time
from contextlib import suppress
from copy import deepcopy
from multiprocessing.pool import AsyncResult, ThreadPool

import polars as pl
from msgspec import Struct

from cenote_pipeline.errors import CenoteError, OutageError, ReadError
from cenote_pipeline.lake.hashes import load_digest, load_hashes
from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.pipeline.expansion.readings import TRIED_AGAIN
from cenote_pipeline.project.discovery import Project
from cenote_pipeline.project.model import Organization
from cenote_pipeline.sources.contents import hash_of
from cenote_pipeline.sources.drive import open_drive
from cenote_pipeline.sources.listing import list_files
from cenote_pipeline.sources.walk import Walk, digest_of

GRACE_SECONDS = 20
"""How long after the deadline one folder's listing may still take."""
REST_SECONDS, _REST_PER_SECOND = 300, 10
"""After a pass through rclone: the least rest, and how much longer than the pass it lasts."""
_WORTH_A_RUN = [*TRIED_AGAIN, "inaccessible", "changing"]
"""A file that failed in any other way would fail again."""
_MOST_BYTES_COMPARED = 50_000_000


def compare_files(
    organization: Organization,
    store: OrganizationStore,
    files: pl.DataFrame,
    catalogue: pl.DataFrame,
    may_open: pl.Expr,
) -> pl.DataFrame:
    """The listed files with their `file_hash`, and whether each `is_live` as it is.

    A file whose signature the last run has not saved is hashed here, if `may_open` holds for it.
    """
    files = files.join(load_hashes(store), on=["document_id", "signature"], how="left")
    unknown = files.filter(pl.col("file_hash").is_null(), pl.col("error_code").is_null())
    places = unknown.filter(may_open).select("document_id", "source", "source_path", "location")
    drives = {s.name: open_drive(s) for s in organization.sources if s.name in places["source"]}
    hashes = []
    for key, source, path, location in places.iter_rows():
        known_as = json.loads(location) if location else path
        with suppress(OSError, ReadError), drives[source].open(known_as) as stream:
            hashes.append((key, hash_of(stream)))
    schema = {"document_id": pl.String, "file_hash": pl.String}
    files = files.update(pl.DataFrame(hashes, schema, orient="row"), on="document_id")
    # A file that could not be opened has no hash on either side, and still failed.
    live = catalogue.filter(pl.coalesce("file_hash", "error_code").is_not_null())
    same = files.join(live, on=list(schema), how="semi", nulls_equal=True)["document_id"]
    is_live = pl.col("document_id").is_in(same.implode()) & pl.col("error_code").is_null()
    return files.with_columns(is_live=is_live)


def has_same_files(organization: Organization, store: OrganizationStore, live: Manifest) -> bool:
    """Whether a run would find the live version's files, and none to try again."""
    entries = (
        store.scan(live, "catalogue").select("document_id", "file_hash", "error_code").collect()
    )
    if entries["error_code"].is_in(_WORTH_A_RUN).any():
        return False
    listing = list_files(organization, store.lake)
    if listing.digest != load_digest(store):
        return False
    # A file that had only just been written may since have changed under the same signature.
    files = listing.files.join(entries.drop_nulls("file_hash"), on="document_id", how="semi")
    is_little = pl.col("size").sum() <= _MOST_BYTES_COMPARED
    return compare_files(organization, store, files, entries, is_little)["is_live"].all()


class Watch(Struct, omit_defaults=True):
    """What the sensor remembers of one organization. A pass may take several ticks."""

    pending: list[tuple[int, str]] = []
    """The sources' folders that this pass has yet to list."""
    total: str = "0"
    last: str = ""
    """The digest of the last whole pass."""
    requested: str = ""
    is_cut_off: bool = False
    """Whether a source was out of reach in this pass."""
    rests_until: float = 0
    """A service that throttles its users is not asked again before this time."""

    @property
    def is_unanswered(self) -> bool:
        """Whether the files that a run was asked for are still there, and still not published."""
        return self.requested == self.last != "" and not self.is_cut_off

    def advance(
        self, organization: Organization, store: OrganizationStore, deadline: float
    ) -> bool:
        """List folders until the deadline, and say whether a run is due."""
        if (started := time.time()) < self.rests_until:
            return False
        is_due = self._list(organization, store, deadline)
        if not self.pending and any(source.is_rclone for source in organization.sources):
            now = time.time()
            self.rests_until = now + max(REST_SECONDS, _REST_PER_SECOND * (now - started))
        return is_due

    def _list(self, organization: Organization, store: OrganizationStore, deadline: float) -> bool:
        walks = [Walk(organization, source, store.lake) for source in organization.sources]
        if not self.pending or any(number >= len(walks) for number, _ in self.pending):
            self.pending = [(number, "") for number in range(len(walks))]
            self.total, self.is_cut_off = str(digest_of(organization)), False
        total = int(self.total)
        while self.pending:
            number, path = self.pending.pop()
            try:
                folder = walks[number].folder(path)
            except (OSError, CenoteError) as error:
                self.is_cut_off |= not path or isinstance(error, OutageError)
                continue  # The digest changes, and the run says what is wrong.
            total += folder.digest
            self.pending += [(number, subfolder) for subfolder in folder.subfolders]
            # The next tick would have to repeat a listing that gives all folders at once.
            is_at_hand = self.pending and walks[self.pending[-1][0]].drive.is_listed
            if self.pending and not is_at_hand and time.monotonic() > deadline:
                self.total = str(total)
                return False
        is_settled, self.last = self.last == str(total), str(total)
        if total == load_digest(store):
            self.requested = ""
            return False
        if not is_settled or self.requested == self.last:
            return False
        self.requested = self.last
        return True


_looks: dict[OrganizationStore, "AsyncResult[tuple[Watch, bool]]"] = {}


def look(project: Project, name: str, watch: Watch, deadline: float) -> tuple[Watch, bool]:
    """The watch after `advance`, and whether a run is due. It ends even if the source hangs."""
    store, watch = OrganizationStore(project.lake, name), deepcopy(watch)

    def advance() -> tuple[Watch, bool]:
        live = store.live()
        organization = project.organization(name, live.folder if live else None)
        return watch, watch.advance(organization, store, deadline)

    # A call on a dead mount cannot be interrupted, and a large bucket's listing need not be. So
    # the thread is left behind, one at most, and a later tick takes its result.
    if store not in _looks:
        _looks[store] = (thread := ThreadPool(1)).apply_async(advance)
        thread.close()
        _looks[store].wait(deadline + GRACE_SECONDS - time.monotonic())
    if not _looks[store].ready():
        raise CenoteError("A source is too slow for one tick. The schedule still runs it.")
    return _looks.pop(store).get()
