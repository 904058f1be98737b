"""The values that a sidecar or a rule gives to documents."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from cenote_pipeline.project.model import Labels
from cenote_pipeline.project.strict_yaml import Node

LABEL_KEYS = ("acl", "department", "category", "url", "metadata", "title")


def parse_labels(entries: Mapping[str, Node]) -> Labels:
    labels: Labels = {}
    for key, node in entries.items():
        if key == "acl":
            labels[key] = _groups(node)
        elif key == "metadata":
            labels[key] = _metadata(node)
        elif node.is_null or node.value() == "":
            labels[key] = None
        elif key == "url" and re.search(r"\{(path|name)\}", node.text()):
            raise node.error(
                "this url is used as it stands. {path} and {name} work only in the url of a "
                "source or an organization in cenote.yaml."
            )
        else:
            labels[key] = clean_label(node.text())
    return labels


def merge_labels(far: Labels, near: Labels) -> Labels:
    """The nearer wins key by key, inside `metadata` too."""
    if not near:
        return far
    return far | near | {"metadata": far.get("metadata", {}) | near.get("metadata", {})}


def clean_label(label: str) -> str:
    return unicodedata.normalize("NFC", label).strip()


def clean_groups(groups: Iterable[str]) -> list[str]:
    """A single string is one group, and not one for each letter."""
    return sorted(set(map(clean_label, [groups] if isinstance(groups, str) else groups)))


def _groups(node: Node) -> list[str]:
    if node.is_null:
        raise node.error("acl has no value. List the groups, or write `acl: []` for everyone.")
    return clean_groups(node.texts())


def _metadata(node: Node) -> Labels:
    entries = node.mapping()
    if "acl" in entries:
        raise entries["acl"].error(
            "acl is inside metadata, where it protects nothing. Unindent it."
        )
    return dict(node.value() or {})
