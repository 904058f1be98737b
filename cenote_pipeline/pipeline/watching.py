"""Noticing that an organization's files have changed and settled, a few seconds at a time."""

import time

from msgspec import Struct

from cenote_pipeline.lake.partition import Partition
from cenote_pipeline.pipeline.sources.walk import Walk, digest_of
from cenote_pipeline.pipeline.stages import published_digest
from cenote_pipeline.project.model import Organization


class Watch(Struct, omit_defaults=True):
    """What the sensor remembers of one organization. A pass may take several ticks."""

    pending: list[tuple[int, str]] = []
    """The sources' folders that this pass has yet to list."""
    total: str = "0"
    last: str = ""
    """The digest of the last whole pass."""
    requested: str = ""

    def advance(self, organization: Organization, partition: Partition, deadline: float) -> bool:
        """List folders until the deadline, and say whether a run is due."""
        walks = [Walk(organization, source, partition.lake) for source in organization.sources]
        if not self.pending or any(number >= len(walks) for number, _ in self.pending):
            self.pending = [(number, "") for number in range(len(walks))]
            self.total = str(digest_of(organization))
        total = int(self.total)
        while self.pending:
            number, path = self.pending.pop()
            try:
                folder = walks[number].folder(path)
            except OSError:
                continue  # The digest changes, and the run says what is wrong.
            total += folder.digest
            self.pending += [(number, subfolder) for subfolder in folder.subfolders]
            if self.pending and time.monotonic() > deadline:
                self.total = str(total)
                return False
        is_settled, self.last = self.last == str(total), str(total)
        if total == published_digest(partition):
            self.requested = ""
            return False
        if not is_settled or self.requested == self.last:
            return False
        self.requested = self.last
        return True
