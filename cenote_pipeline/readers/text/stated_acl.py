"""The `acl` in a text's front matter. It is never obeyed, but shows that its author expects it."""

import re

from cenote_pipeline.document.model import Document

_ENTRY = re.compile(r"""(?im)^[ \t]*["']?acl["']? *[:=](.*(?:\n[ \t]*[-"'\]].*)*)""")
_PLAIN_BLOCK = re.compile(r"(?s)(?:---|\+\+\+)?\s*+[\w-]++ ?[:=].{0,2000}?(?=\n\n|\Z)")


def stated_acl(document: Document) -> list[str] | None:
    """The groups that it names. A reader removes front matter, and in plain text it comes first."""
    blocks = [removal.text for removal in document.removed[:1] if removal.offset == 0]
    if document.content_type == "plain" and (first := _PLAIN_BLOCK.match(document.content)):
        blocks.append(first[0])
    found = next(filter(None, map(_ENTRY.search, blocks)), None)
    if not found:
        return None
    names = (name.strip(" \t-\"'") for name in re.split(r"[\[\],\n]", found[1]))
    return sorted(set(filter(None, names))) or None
