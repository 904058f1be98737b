"""The limit on nesting, which Markdown and HTML share."""

from cenote_pipeline.errors import ReadError


def too_deep(max_depth: int) -> ReadError:
    """The error for nesting past the limit."""
    cause = f"Elements are nested deeper than max_depth ({max_depth}) allows. Raise the setting."
    return ReadError("max_depth", cause)
