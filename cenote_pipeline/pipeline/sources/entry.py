"""One name in a folder, on any kind of drive."""

from typing import Literal, NamedTuple


class Entry(NamedTuple):
    name: str
    kind: Literal["file", "folder", "link", "special"]
    """A `link` is one that is not followed."""
    size: int = 0
    signature: str = ""
    """Changes when the bytes do."""
    is_settled: bool = True
    """False while a further write might leave the signature as it is."""
