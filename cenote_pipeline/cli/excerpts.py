"""Short forms of a chunk's text and place, for the terminal."""

from collections.abc import Mapping
from typing import Any


def excerpt(text: str, width: int) -> str:
    """One line with the text's start and its end, since the ends show whether a cut is good."""
    line, half = " ".join(text.split()), (width - 5) // 2
    return line if len(line) <= width else f"{line[:half]} ... {line[-half:]}"


def quoted(text: str, margin: str) -> list[str]:
    return [margin + line for line in text.split("\n")]


def pages(chunk: Mapping[str, Any]) -> str | None:
    first, last = chunk["page_start"], chunk["page_end"]
    if first is None:
        return None
    return f"page {first}" if first == last else f"pages {first}-{last}"
