"""The values that a sidecar or a rule gives to documents."""

import unicodedata
from collections.abc import Mapping

from cenote_pipeline.project.model import Labels
from cenote_pipeline.project.strict_yaml import Node

LABEL_KEYS = ("acl", "department", "category", "url", "metadata")


def parse_labels(entries: Mapping[str, Node], origin: str) -> Labels:
    labels: Labels = {}
    for key, node in entries.items():
        if key == "acl":
            labels |= {"acl": _groups(node), "acl_origin": origin}
        elif key == "metadata":
            labels[key] = _metadata(node)
        else:
            labels[key] = None if node.is_null or node.value() == "" else _clean(node.text())
    return labels


def merge_labels(far: Labels, near: Labels) -> Labels:
    """The nearer wins key by key, inside `metadata` too."""
    if not near:
        return far
    return far | near | {"metadata": far.get("metadata", {}) | near.get("metadata", {})}


def _groups(node: Node) -> list[str]:
    if node.is_null:
        raise node.error("acl has no value. List the groups, or write `acl: []` for everyone.")
    return sorted({_clean(group) for group in node.texts()})


def _metadata(node: Node) -> Labels:
    entries = node.mapping()
    if "acl" in entries:
        raise entries["acl"].error(
            "acl is inside metadata, where it protects nothing. Unindent it."
        )
    return dict(node.value() or {})


def _clean(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip()
