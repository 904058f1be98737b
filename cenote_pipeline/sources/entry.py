"""One name in a folder, on any kind of drive."""

from typing import Literal

from msgspec import Struct


class Entry(Struct, frozen=True, gc=False):
    name: str
    kind: Literal["file", "folder", "link", "special", "no_path"]
    """A `link` is one that is not followed, and `no_path` the rest of a key from its `//` on."""
    size: int = 0
    signature: str = ""
    """Changes when the bytes do."""
    is_settled: bool = True
    """False while a further write might leave the signature as it is."""
    target: str = ""
    """Where a link that is followed leads, from the source's root."""
    is_closed: bool = False
    """Whether the disk keeps it from some who can read the source's root."""
