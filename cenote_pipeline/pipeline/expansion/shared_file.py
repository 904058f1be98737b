"""Which pages of a slow file go to a worker next, and what comes of their results."""

from collections.abc import Iterator
from math import ceil

from cenote_pipeline.errors import ReadError
from cenote_pipeline.workers.page_ranges import Begun, Finish, Pages, Range
from cenote_pipeline.workers.process import too_slow

_SHORTEST_RANGE_SECONDS = 0.5
_SENT_BYTES_PER_SECOND = 20_000_000
"""Each range takes the whole file along, and should last longer than that does on a network."""


class SharedFile:
    """`max_seconds` holds for all its ranges together, so that more workers allow no more."""

    def __init__(self, begun: Begun, max_seconds: int) -> None:
        self._begun, self._max_seconds = begun, max_seconds
        self._read = [begun.first]
        self._errors: dict[int, ReadError] = {}
        self._next_page, self._with_workers = begun.first.numbers.stop, 0

    def ranges(self, workers: int) -> Iterator[Range]:
        """Each is shorter than the last, so that the workers end together. A failure ends them."""
        file, first, end = self._begun.file, self._begun.first, self._begun.page_count + 1
        least_seconds = max(_SHORTEST_RANGE_SECONDS, len(file[0]) / _SENT_BYTES_PER_SECOND)
        fewest = least_seconds * len(first.numbers) / first.seconds
        while (start := self._next_page) < end and not self._errors:
            self._next_page = min(end, start + ceil(max(fewest, (end - start) / (2 * workers))))
            self._with_workers += 1
            yield Range(file, range(start, self._next_page))

    def receive(self, numbers: range, result: Pages | ReadError) -> Finish | ReadError | None:
        """None until the last range is back. Of several errors, the earliest pages' counts."""
        self._with_workers -= 1
        if isinstance(result, ReadError):
            self._errors[numbers.start] = result
        else:
            self._read.append(result)
            if sum(pages.seconds for pages in self._read) > self._max_seconds:
                self._errors[numbers.start] = too_slow(self._max_seconds)
        if self._with_workers:
            return None
        if self._errors:
            return self._errors[min(self._errors)]
        if self._next_page <= self._begun.page_count:
            return None
        return Finish(self._begun.file, sorted(self._read, key=lambda pages: pages.numbers.start))
