"""One name in a folder, on any kind of drive."""

from typing import Literal

from msgspec import Struct

CLOCK_STEP_SECONDS = 2
"""Some file systems keep time so coarsely that two writes this close can share a signature."""
Readers = tuple[str, ...] | None
"""As in the tables, an empty list means everyone. None means nobody, or that it is not known."""


class Entry(Struct, frozen=True, gc=False):
    name: str
    kind: Literal["file", "folder", "link", "special", "no_path", "twins"]
    """A `link` is one that is not followed, `no_path` the rest of a key from its `//` on, and
    `twins` a name that several files have."""
    size: int = 0
    signature: str = ""
    """Changes when the bytes do."""
    is_settled: bool = True
    """False while a further write might leave the signature as it is."""
    target: str = ""
    """Where a link that is followed leads, from the source's root."""
    is_closed: bool = False
    """Whether the disk keeps it from some who can read the source's root."""
    readers: Readers = None
    """In a source with `permissions`."""
