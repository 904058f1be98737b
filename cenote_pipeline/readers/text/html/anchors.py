"""The name by which a link reaches a heading."""

from selectolax.lexbor import LexborNode

_WRAPPERS = 5
"""DocBook, the deepest generator, has four elements between a section and its title."""


def anchor_of(heading: LexborNode) -> str:
    """Its own id, one inside it, that of an empty anchor before it, or that of its section."""
    inner = heading.css_first("[id], a[name]")
    if name := _name(heading) or (inner and _name(inner)):
        return name
    node = heading
    for _ in range(_WRAPPERS):
        before = node.prev
        while before and not before.is_element_node and not (before.text() or "").strip():
            before = before.prev
        if before:
            is_mark = before.tag in ("a", "span") and not before.text().strip()
            return _name(before) if is_mark else ""
        if not (parent := node.parent) or parent.tag in ("body", "main"):
            break
        if name := _name(node := parent):
            return name
    return ""


def _name(node: LexborNode) -> str:
    return node.attrs.get("id") or (node.tag == "a" and node.attrs.get("name")) or ""
