"""One name in a folder, on any kind of drive."""

from typing import Literal

from msgspec import Struct


class Entry(Struct, frozen=True, gc=False):
    name: str
    kind: Literal["file", "folder", "link", "special"]
    """A `link` is one that is not followed."""
    size: int = 0
    signature: str = ""
    """Changes when the bytes do."""
    is_settled: bool = True
    """False while a further write might leave the signature as it is."""
