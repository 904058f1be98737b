"""The links in the running text that a reader of markup gathers piece by piece."""

from collections.abc import Sequence

from cenote_pipeline.document.links import Run


class InlineLinks:
    """Follows the reader's list of pieces. `is_busy` says whether there is anything to `take`."""

    def __init__(self, pieces: list[str]) -> None:
        self.url, self.is_busy = "", False
        self._pieces, self._taken = pieces, 0
        self._runs: list[Run] = []

    def lead_to(self, url: str) -> None:
        """The pieces from here on are a link to this address; with none, they are plain."""
        url = "" if url[:1] == "#" else url  # These are many, and would be dropped in the end.
        if url or self.url:
            self._runs.append(("".join(self._pieces[self._taken :]), self.url))
            self.url, self.is_busy, self._taken = url, True, len(self._pieces)

    def take(self) -> Sequence[Run]:
        """Call it before the pieces are cleared. A link that is open goes on in the next block."""
        if self.url:
            self.lead_to(self.url)
        runs, self._runs, self._taken, self.is_busy = self._runs, [], 0, bool(self.url)
        return runs
