"""The `acl` in a text's front matter. It is never obeyed, but shows that its author expects it."""

import re

from cenote_pipeline.document.model import Document

_ENTRY = re.compile(r"""(?im)^["']?acl["']? *[:=](.*(?:\n[ \t]*[-"'\]].*)*)""")


def stated_acl(document: Document) -> list[str] | None:
    """The groups that it names. A reader removes front matter before anything else."""
    first = next(iter(document.removed), None)
    if not first or first.offset or not (found := _ENTRY.search(first.text)):
        return None
    names = (name.strip(" \t-\"'") for name in re.split(r"[\[\],\n]", found[1]))
    return sorted(set(filter(None, names))) or None
