"""Where a lake is: in a folder, or under a prefix in an S3 bucket."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from cenote_pipeline.errors import ConfigurationError

Location = Path | str
"""An absolute folder, or a URL as `locate_lake` gives it."""

# `Path` folds the two slashes of a URL into one.
_SCHEME = re.compile(r"([A-Za-z][\w+.:-]+):/")
_S3_URL = re.compile(r"s3://[\w.-]+(/(?!\.\.?(/|$))[^/?#%\\\x00-\x1f\x7f\ud800-\udfff]+)*")


def locate_lake(given: str | os.PathLike[str]) -> Location:
    """No message repeats a URL, which may hold a secret."""
    text = os.fspath(given)
    if text.startswith("file:///"):
        text = unquote(text.removeprefix("file://"))
    if not (scheme := _SCHEME.match(text)):
        return Path(text).expanduser().resolve()
    if scheme[1].lower() != "s3":
        raise ConfigurationError(
            f"A lake cannot be kept at a {scheme[1]}:// URL. Name a folder, or s3://bucket/prefix."
        )
    if not _S3_URL.fullmatch(url := "s3" + text[2:].rstrip("/")):
        raise ConfigurationError(
            "Write a lake's URL as s3://bucket/prefix, as a string, without credentials, "
            "an empty or dotted folder, or any of ? # % \\."
        )
    return url
