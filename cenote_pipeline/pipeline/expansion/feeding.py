"""Sending bytes to the workers, and going on with whatever waited for their reading.

The files in a message or a document come back from the worker that reads it. A PDF or a scan that
proves slow comes back half read, and its other pages spread over the workers too.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from cenote_pipeline.errors import ReadError
from cenote_pipeline.pipeline.expansion.readings import Key, Readings
from cenote_pipeline.pipeline.expansion.shared_file import SharedFile
from cenote_pipeline.pipeline.resources import Workers
from cenote_pipeline.readers.budget import Budget, OverBudgetError
from cenote_pipeline.sources.contents import Listed, list_members
from cenote_pipeline.workers.page_ranges import Begun, Finish, Pace, Pages, Start, Step, take_step
from cenote_pipeline.workers.pool import BATCH_BYTES

PACE = Pace()

Work = Iterator[tuple[tuple[Key, range | None], Step, int]]
"""Each has the file and, for a range, its pages; what to do; and its weight in a batch."""
Sequel = Callable[[list[bytes]], Work]
"""What follows once a reading is there. It is given the attachments."""


class Feeder:
    def __init__(self, readings: Readings, workers: Workers) -> None:
        self._readings, self._workers = readings, workers
        self.received = 0
        self.waiting: dict[Key, list[Sequel]] = {}
        """For the bytes that are with a worker."""
        self._stack: list[Work] = []
        """Attachments come before further files, so that few of them wait in memory."""
        self._shared: dict[Key, SharedFile] = {}

    def run(self, work: Work) -> Iterator[None]:
        """It pauses after each batch of results, so that the caller can save them."""
        task = partial(take_step, self._workers.settings, self._workers.plugins)
        self._stack.append(work)
        for results in self._workers.work_through(task, self._work()):
            for (key, numbers), result in results:
                if numbers:
                    self._receive_range(key, numbers, result)
                elif isinstance(result, Begun):
                    self._share(key, result)
                else:
                    self._receive(key, result)
            yield

    def send(self, key: Key, data: bytes, sequel: Sequel) -> Work:
        self.waiting[key] = [sequel]
        # A small scan or workbook may take seconds, so it gets a worker of its own.
        is_text = b"\0" not in data[:1000] and not data.startswith(b"%PDF")
        start = Start((data, key[1]), PACE if self._workers.size > 1 else None)
        yield (key, None), start, len(data) if is_text else BATCH_BYTES

    def _work(self) -> Iterator[Any]:
        while self._stack or self.waiting:
            if not self._stack:
                yield None
            elif work := next(self._stack[-1], None):
                yield work
            else:
                self._stack.pop()

    def _share(self, key: Key, begun: Begun) -> None:
        self._shared[key] = shared = SharedFile(begun, self._workers.settings.max_seconds)
        ranges = shared.ranges(self._workers.size)
        self._stack.append(((key, step.numbers), step, BATCH_BYTES) for step in ranges)

    def _receive_range(self, key: Key, numbers: range, result: Pages | ReadError) -> None:
        if outcome := self._shared[key].receive(numbers, result):
            del self._shared[key]
            if isinstance(outcome, Finish):
                self._stack.append(iter([((key, None), outcome, BATCH_BYTES)]))
            else:
                self._receive(key, outcome)

    def _receive(self, key: Key, result: dict[str, Any] | ReadError) -> None:
        self.received += 1
        members = [] if isinstance(result, ReadError) else result.pop("attached", [])
        contents: list[Listed] = []
        try:
            contents = list_members(members, Budget(self._workers.settings)) if members else []
        except OverBudgetError as error:
            result = error
        self._readings.add(key, result, contents)
        attachments = [b"".join(member.pieces) for member in members]
        self._stack += (sequel(attachments) for sequel in self.waiting.pop(key))
