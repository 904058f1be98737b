"""The limits that several formats share."""

from cenote_pipeline.errors import ReadError
from cenote_pipeline.settings import Settings


def check_pages(count: int, noun: str, settings: Settings) -> None:
    """Refuse a file with more pages, slides or sheets than `max_pages`."""
    if count > settings.max_pages:
        cause = f"It has {count:,} {noun}, and max_pages is {settings.max_pages:,}."
        raise ReadError("max_pages", f"{cause} Raise the setting or split the file.")


def too_deep(max_depth: int) -> ReadError:
    """The error for nesting past the limit."""
    cause = f"Elements are nested deeper than max_depth ({max_depth}) allows. Raise the setting."
    return ReadError("max_depth", cause)
