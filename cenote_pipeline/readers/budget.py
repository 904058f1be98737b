"""The limits that hold for a file as a whole, however deep in it a reader is."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from cenote_pipeline.errors import ReadError
from cenote_pipeline.settings import Settings


class OverBudgetError(ReadError):
    """It is the whole file that fails, and not the member at which this is noticed."""


@dataclass
class Budget:
    """How many members one file has given so far, and how many bytes it has unpacked to."""

    settings: Settings
    members: int = 0
    unpacked: int = 0
    depth: int = 0

    def check(self, members: int = 0, unpacked: int = 0) -> None:
        """Raise if this much more would not fit."""
        if self.unpacked + unpacked > (limit := self.settings.max_unpacked_mb) * 1_000_000:
            cause = f"It unpacks to over max_unpacked_mb ({limit}). Raise the setting to read it."
            raise OverBudgetError("max_unpacked_mb", cause)
        if self.members + members > (limit := self.settings.max_members):
            cause = f"It has more members than max_members ({limit:,}). Raise the setting."
            raise OverBudgetError("max_members", cause)

    def spend(self, members: int = 0, unpacked: int = 0) -> None:
        self.check(members, unpacked)
        self.members += members
        self.unpacked += unpacked


_open: ContextVar[Budget | None] = ContextVar("budget", default=None)


@contextmanager
def shared_budget(settings: Settings) -> Iterator[Budget]:
    """The budget of the file that is being read. A read inside another read gets the same one."""
    budget = budget_of(settings)
    if budget.depth > settings.max_nesting:
        raise nested_too_deep(settings)
    token = _open.set(budget)
    budget.depth += 1
    try:
        yield budget
    finally:
        budget.depth -= 1
        _open.reset(token)


def budget_of(settings: Settings) -> Budget:
    """The budget that `shared_budget` has opened, or else a new one."""
    return _open.get() or Budget(settings)


def nested_too_deep(settings: Settings) -> ReadError:
    cause = f"Files lie inside files deeper than max_nesting ({settings.max_nesting}) allows."
    return ReadError("max_nesting", f"{cause} Raise the setting.")
