"""Noticing that an organization's files have changed and settled, a few seconds at a time."""

import time
from concurrent.futures import Future, wait
from copy import deepcopy
from threading import Thread

from msgspec import Struct

from cenote_pipeline.errors import CenoteError, OutageError
from cenote_pipeline.lake.hashes import load_digest
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.project.discovery import Project
from cenote_pipeline.project.model import Organization
from cenote_pipeline.sources.walk import Walk, digest_of

GRACE_SECONDS = 20
"""How long after the deadline one folder's listing may still take."""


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

    @property
    def is_unanswered(self) -> bool:
        """Whether the files that a run was asked for are still there, and still not published."""
        return self.requested == self.last != "" and not self.is_cut_off

    def advance(
        self, organization: Organization, store: OrganizationStore, deadline: float
    ) -> bool:
        """List folders until the deadline, and say whether a run is due."""
        walks = [Walk(organization, source, store.lake) for source in organization.sources]
        if not self.pending or any(number >= len(walks) for number, _ in self.pending):
            self.pending = [(number, "") for number in range(len(walks))]
            self.total, self.is_cut_off = str(digest_of(organization)), False
        total = int(self.total)
        while self.pending:
            number, path = self.pending.pop()
            try:
                folder = walks[number].folder(path)
            except (OSError, OutageError) as error:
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


_looks: dict[OrganizationStore, Future[tuple[Watch, bool]]] = {}


def look(project: Project, name: str, watch: Watch, deadline: float) -> tuple[Watch, bool]:
    """The watch after `advance`, and whether a run is due. It ends even if the source hangs."""
    store, watch = OrganizationStore(project.lake, name), deepcopy(watch)

    def advance(result: Future[tuple[Watch, bool]]) -> None:
        try:
            live = store.live()
            organization = project.organization(name, live.folder if live else None)
            result.set_result((watch, watch.advance(organization, store, deadline)))
        except BaseException as error:
            result.set_exception(error)

    # A call on a dead mount cannot be interrupted, and a large bucket's listing need not be. So
    # the thread is left behind, one at most, and a later tick takes its result.
    if store not in _looks:
        _looks[store] = Future()
        Thread(target=advance, args=[_looks[store]], daemon=True).start()
        wait([_looks[store]], deadline + GRACE_SECONDS - time.monotonic())
    if not _looks[store].done():
        raise CenoteError("A source is too slow for one tick. The schedule still runs it.")
    return _looks.pop(store).result()
