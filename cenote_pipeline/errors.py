"""The errors that the product raises on purpose. Each says what happened and what to do next."""

import os
import traceback
from collections.abc import Iterable
from enum import StrEnum


class Remedy(StrEnum):
    """A way out that takes a flag or a command. Its value is the command line's wording."""

    ALLOW_DELETES = "If the loss is meant, run again with --allow-deletes."
    ALLOW_WIDENING = "Write a list for it, or run once with --allow-widening."
    REMOVE_ACL = "Remove any acl for it or mend the file, or run once with --allow-widening."
    DELETE_PURGED = "Delete or exclude the file, or a run with --allow-widening brings it back."
    REBUILD = "Check any plug-in chunker, or else run with --rebuild."
    RESTORE = (
        "Restore it from a back-up, or run `cenote-pipeline run --rebuild` for this organization, "
        "which makes it again from the sources or says what is lost."
    )
    GIVE_UP_TEXTS = "To go on without the texts, run with --rebuild --allow-deletes."
    RETIRE = "If it is gone for good, erase its chunks and texts with purge --all."
    SYNC = "Mend that, and run `cenote-pipeline sync`."
    NAME_CONFIG = "Name that file, wherever it is now, with --config."
    NAME_LAKE = "Name another lake with --out."


Message = tuple[str, ...]
"""Sentences. A `Remedy` is one of its own, so that each front end can word it."""

_IN_DAGSTER: dict[str, str] = {
    Remedy.ALLOW_DELETES: (
        "If the loss is meant, run again with allow_deletes: true in the Launchpad."
    ),
    Remedy.ALLOW_WIDENING: (
        "Write a list for it, or run once with allow_widening: true in the Launchpad."
    ),
    Remedy.REMOVE_ACL: (
        "Remove any acl for it or mend the file, or run once with allow_widening: true in the "
        "Launchpad."
    ),
    Remedy.DELETE_PURGED: (
        "Delete or exclude the file, or a run with allow_widening: true brings it back."
    ),
    Remedy.REBUILD: "Check any plug-in chunker, or else run with rebuild: true in the Launchpad.",
    Remedy.RESTORE: (
        "Restore it from a back-up, or run with rebuild: true in the Launchpad, "
        "which makes it again from the sources or says what is lost."
    ),
    Remedy.GIVE_UP_TEXTS: (
        "To go on without the texts, run with rebuild: true and allow_deletes: true in the "
        "Launchpad."
    ),
    Remedy.RETIRE: (
        "If it is gone for good, erase its chunks and texts with retire: {} in the Launchpad."
    ),
    Remedy.SYNC: "Mend that, and materialize all assets.",
    Remedy.NAME_CONFIG: "Name that file, wherever it is now, in the variable CENOTE_CONFIG.",
    Remedy.NAME_LAKE: "Name another lake in the variable CENOTE_LAKE.",
}


def in_dagster(message: Iterable[str], organization: str) -> str:
    """The message for someone who has the Launchpad, and no flags."""
    return " ".join(_IN_DAGSTER.get(s, "").format(organization) or s for s in message)


class CenoteError(Exception):
    """The base of every error here. Its arguments are the sentences of its message."""

    def __str__(self) -> str:
        return " ".join(map(str, self.args))


class ConfigurationError(CenoteError, ValueError):
    """A setting, a name or a line of `cenote.yaml` cannot be used."""


class ReadError(CenoteError):
    """A file cannot be read: the one error that a reader raises.

    `code` becomes `error_code` in the `documents` table. `cause` leaves the file's name out,
    since the same bytes may lie under several names, and quotes none of the file's text,
    since it is logged.
    """

    def __init__(self, code: str, cause: str, file: str | None = None) -> None:
        super().__init__(code, cause, file)
        self.code, self.cause, self.file = code, cause, file

    def __str__(self) -> str:
        return f"{self.file}: {self.cause}" if self.file else self.cause


class RefusedError(CenoteError):
    """A check or a guard stopped the work. The live version is as it was."""


class OutageError(RefusedError):
    """A source or the lake is out of reach for now, so the same run may succeed later."""


class DamageError(RefusedError):
    """A file of the lake is missing, or does not match its checksum."""


class StorageError(OutageError):
    """The lake's storage failed or the lease was lost, which may have been after the commit."""


class ServiceOutageError(CenoteError):
    """A store or an endpoint is out of reach. No refusal: the new version is live."""


def message_of(error: BaseException) -> Message:
    """What may be recorded of any error. The words of one that is not ours may quote a document."""
    if isinstance(error, ReadError | OSError):
        return (str(error),)
    return error.args if isinstance(error, CenoteError) else (type(error).__name__,)


def unexpected(code: str, who: str, error: BaseException) -> ReadError:
    """For an unforeseen exception: its type and line, but not its message, which may quote text."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{os.path.basename(frame.filename)}, line {frame.lineno}"
    return ReadError(code, f"{who} raised {type(error).__name__} in {place}.")


def missing_extra(extra: str, purpose: str) -> ConfigurationError:
    """The error for an optional part that is not installed."""
    return ConfigurationError(
        f'{purpose} needs the {extra} extra. Install it: pip install "cenote-pipeline[{extra}]", '
        f'or in a clone: pip install ".[{extra}]".'
    )


SKIPPED_CODES = frozenset({"blank", "lock_file", "hidden", "unsupported", "link", "held", "secret"})
"""The error codes of files that are `skipped`. Any other code means `failed`."""
CLOSING_CODES = frozenset({"no_acl", "encrypted"})
"""The failures after which no earlier text stays live, since someone means it to be closed."""
