"""The errors that the product raises on purpose. Each says what happened and what to do next."""

import os
import traceback


class CenoteError(Exception):
    """The base of every error here."""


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


class DatabaseOutageError(CenoteError):
    """The SQL mirror's database is out of reach. No refusal: the new version is live."""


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


SKIPPED_CODES = frozenset({"blank", "lock_file", "hidden", "unsupported", "link", "secret"})
"""The error codes of files that are `skipped`. Any other code means `failed`."""
