"""The YAML or TOML block that opens a Markdown file."""

import re
from typing import Any

from cenote_pipeline.readers.text.dates import parse_date

_BLOCK = re.compile(
    r"(?s)\s*+(?:---[ \t]*+(\n.*?)\n(?:---|\.\.\.)|\+\+\+(\n.*?)\n\+\+\+) *+(?=\n|\Z)"
)
_ENTRY = re.compile(r"\n[\"']?([\w.-]++)[\"']? *+[:=]([^\n]*+(?>(?:\n[ \t-][^\n]*+)*))")
# A line that is no entry, comment or continuation; or a sentence after an empty first line.
_PROSE = re.compile(r"\n(?![\s#\[\]}-]|\Z|(?:[^\s:=]++ *+){1,3}[:=])|\A\n\n[A-Z#]")
_KEYS = {
    "title": ("title",),
    "author": ("author", "authors", "creator"),
    "created": ("created", "date", "published", "pubdate", "publishdate", "createdat"),
    "modified": ("modified", "updated", "lastmod", "lastmodified", "lastmodifiedat", "lastupdated"),
}
_LONGEST_VALUE = 2000


def split_front_matter(text: str) -> tuple[str, dict[str, Any], str]:
    """The front matter, the title, author and dates that it states, and the rest of the text.

    Prose between two rules is no front matter. Entries are read one by one, so that a slip in
    one of them, which is common, does not spoil the others.
    """
    found = _BLOCK.match(text)
    block = (found[1] or found[2]) if found else ""
    if not found or _PROSE.search(block) or not _ENTRY.search(block):
        return "", {}, text
    entries = {re.sub("[_.-]", "", k.lower()): v for k, v in reversed(_ENTRY.findall(block))}
    stated = {
        name: [_value(entries[key][:_LONGEST_VALUE]) for key in keys if key in entries]
        for name, keys in _KEYS.items()
    }
    properties: dict[str, Any] = {
        name: next(
            filter(None, values if name in ("title", "author") else map(parse_date, values)), None
        )
        for name, values in stated.items()
    }
    return block, properties, text[found.end() :]


def _value(source: str) -> str:
    if re.fullmatch(r"[\w :,.+-]*+", source) and not source.lstrip().startswith("-"):
        return source.strip()
    import yaml  # Few values need it, and it is slow to import.

    try:
        value = yaml.load(f"value: {source}", yaml.BaseLoader)["value"]  # Builds only strings.
    except (yaml.YAMLError, RecursionError, ValueError):
        return source.strip().strip("\"'")
    items = value if isinstance(value, list) else [value]
    names = (item.get("name") if isinstance(item, dict) else item for item in items)
    return ", ".join(name for name in names if isinstance(name, str))
