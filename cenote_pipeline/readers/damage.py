"""Telling a damaged file, which a parser reports, from a bug of ours, which is no file's fault."""

from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_tb

from cenote_pipeline.errors import ReadError

PASSED_ON = (ReadError, MemoryError, ImportError, KeyboardInterrupt, SystemExit)
"""These already say what they mean, and pass through every handler."""
_LOCKED = ("Workbook is encrypted", "Workbook is password protected")


@contextmanager
def parser_errors(kind: str) -> Iterator[None]:
    """For calls of a library's parser. On a damaged file, parsers raise anything at all.

    What a function of ours raises inside the block, such as a handler that the parser calls,
    passes through. A panic in a Rust library is not even an `Exception`.
    """
    try:
        yield
    except (*PASSED_ON, RecursionError):
        raise
    except BaseException as error:
        _here, _block, *called = (frame for frame, _ in walk_tb(error.__traceback__))
        if called and called[-1].f_globals.get("__name__", "").startswith("cenote_pipeline."):
            raise
        # The parser's own message may quote the text, and ours is logged.
        raise (encrypted() if str(error) in _LOCKED else corrupt(kind)) from None


def corrupt(kind: str) -> ReadError:
    return ReadError("corrupt", f"The {kind} is damaged or cut short. Copy or save it anew.")


def encrypted() -> ReadError:
    return ReadError("encrypted", "It needs a password to open. Save a copy without one.")
