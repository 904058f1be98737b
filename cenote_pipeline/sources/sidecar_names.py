"""Which files are sidecars, and which were probably meant to be."""

import re
from contextlib import suppress

from cenote_pipeline.errors import ConfigurationError, ReadError
from cenote_pipeline.project.strict_yaml import Node
from cenote_pipeline.readers.text.decoding import decode

# Notepad adds .txt unseen, and an access list that is overlooked would publish a private text.
SIDECAR = re.compile(r"(?is)(?:_meta|(?!\.[_#])(?P<file>.+)\.meta)\.ya?ml(?:\.txt)?")
NEAR_SIDECAR = re.compile(
    r"(?is)(?!\._)(?:(?:.*[ _]|\.)?meta(?:data)?|(?P<file>.+)\.meta)"
    r"(?:(?:[ (._-].*)?\.(?:ya?ml|json|toml|txt))?"
)
"""As people mistype the name, and as browsers and sync clients change it: `_meta (1).yaml`."""
LARGEST_BYTES = 1_000_000


def has_acl(data: bytes) -> bool:
    """Other programs use such names too, and a conda recipe is not even valid YAML."""
    with suppress(ConfigurationError, ReadError):
        if re.search(r"(?im)^acl *[:=]", decode(data) or ""):
            return True
        return "acl" in map(str.lower, Node.parse(data, "").mapping())
    return False
