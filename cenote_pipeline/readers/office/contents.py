"""Tables of contents in formats whose parsers give them as ordinary lines."""

import re

from cenote_pipeline.document.flow import Item, Omitted, Text
from cenote_pipeline.readers.layout.scripts import bare

_ENTRY = re.compile(r"(?s)(.+)\s(?:\d{1,4}|[ivx]+)")


def without_contents(items: list[Item]) -> list[Item]:
    """Entries are two or more lines in a row, each one of the headings and a page number."""
    headings = {bare(item.marked) for item in items if isinstance(item, Text) and item.heading}

    def entry(item: Item) -> str:
        if not isinstance(item, Text) or item.heading:
            return ""
        parts = _ENTRY.fullmatch(item.marked)
        return item.marked if parts and bare(parts[1]) in headings else ""

    entries = ["", *map(entry, items), ""]
    return [
        Omitted(own) if own and (before or after) else item
        for item, before, own, after in zip(items, entries, entries[1:], entries[2:], strict=False)
    ]
