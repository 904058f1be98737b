"""The secrets in a link's address, which its reader never saw as text."""

import re

from cenote_pipeline.document.model import Document
from cenote_pipeline.readers.credentials.keys import Secret, keys_in
from cenote_pipeline.readers.credentials.passwords import passwords_in

_BY_ITS_PLACE = re.compile(
    r"""(?i)//[^/?\#:]*+:([^/?\#]+)@                         # after the user's name
    | //([a-z\d]{20,}+)@                                    # a token in place of that name
    | [?&\#;](?:password|passwd|pwd|[\w-]*signature|sig)=([^&\#]+)""",
    re.VERBOSE,
)
_AS_LINES = str.maketrans("?&#", "\n\n\n")


def secrets_in_address(url: str) -> list[Secret]:
    """They may overlap. Its parameters are judged as the lines of a list of settings are."""
    found = keys_in(url)
    if "@" in url or "=" in url:
        placed = _BY_ITS_PLACE.finditer(url)
        found += (Secret(*one.span(one.lastindex or 0), "a password") for one in placed)
        found += passwords_in(Document("", url.translate(_AS_LINES)))
    return found
