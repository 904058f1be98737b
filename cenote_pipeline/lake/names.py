"""The names that may become folders of a lake."""

import re
import unicodedata

from cenote_pipeline.errors import ConfigurationError


def check_name(name: str, what: str = "an organization") -> str:
    """The name in NFC, if it is safe as a folder, in a glob and as a Dagster partition key."""
    name = unicodedata.normalize("NFC", name)
    letters = "".join(c for c in name if not unicodedata.category(c).startswith("M"))
    if not re.fullmatch(r"[^\W_][\w .,&+()'@-]*(?<! )", letters) or ".." in name:
        raise ConfigurationError(
            f"{name!r} cannot be the name of {what}. Start with a letter or a digit, "
            "and use only letters, digits, spaces and _ - . , & + ( ) ' @."
        )
    if len(name.encode()) > 200:
        raise ConfigurationError(
            f"{name!r} cannot be the name of {what}: it is over 200 bytes long."
        )
    return name
