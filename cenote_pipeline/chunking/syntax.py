"""The statements and definitions of a source file, found with tree-sitter."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from itertools import accumulate
from typing import Any, NamedTuple

# Each language's package, which has its grammar compiled in, and the function that gives it.
_GRAMMARS = {
    "bash": ("bash", "language"),
    "c": ("c", "language"),
    "cpp": ("cpp", "language"),
    "csharp": ("c_sharp", "language"),
    "go": ("go", "language"),
    "java": ("java", "language"),
    "javascript": ("javascript", "language"),
    "kotlin": ("kotlin", "language"),
    "php": ("php", "language_php"),
    "python": ("python", "language"),
    "ruby": ("ruby", "language"),
    "rust": ("rust", "language"),
    "tsx": ("typescript", "language_tsx"),
    "typescript": ("typescript", "language_typescript"),
}
# The grammars name their nodes alike: function_item, class_declaration, singleton_method.
_DEFINITION = re.compile(
    r"(?:\w+_)?(?:method|class|module)|(?:\w+_)?"
    r"(?:function|method|constructor|class|struct|enum|union|interface|trait|impl|mod|namespace"
    r"|object|record|type|type_alias)_(?:definition|declaration|item|specifier)"
)
_LEADS = ("comment", "decorator", "attribute_item", "annotation")
_DEEPEST = 12
_LARGEST_FILE = 4_000_000
"""A syntax tree takes some fifty times its file's size, and a larger file is data."""


class Definition(NamedTuple):
    """A function, class or the like, from the start of its signature's line."""

    start: int
    end: int
    signature: str


class Outline(NamedTuple):
    """For each depth, the lines on which a definition begins or ends, and those of statements."""

    between_definitions: list[list[int]]
    between_statements: list[list[int]]
    definitions: list[list[Definition]]

    def enclosing(self, offset: int) -> tuple[str, ...]:
        """The signatures of the definitions that are under way at an offset, outermost first."""
        found = []
        for row in self.definitions:
            at = bisect_right(row, offset - 1, key=lambda definition: definition.start) - 1
            if at >= 0 and offset < row[at].end:
                found.append(row[at].signature)
        return tuple(found)


def outline_of(text: str, language: str, shortest: int) -> Outline:
    """Empty for a language without a grammar. Nodes under `shortest` bytes are not entered."""
    outline = Outline([], [], [])
    if language not in _GRAMMARS or len(text) > _LARGEST_FILE:
        return outline
    lines = list(accumulate((len(line) + 1 for line in text.split("\n")), initial=0))
    parents = [_parser(language).parse(text.encode(errors="replace")).root_node]
    while parents and len(outline.definitions) < _DEEPEST:
        joints = [joint for parent in parents for joint in _joints(parent)]
        outline.between_definitions.append([lines[row] for row, major in joints if major])
        outline.between_statements.append([lines[row] for row, _ in joints])
        parents = [
            child
            for parent in parents
            for child in parent.named_children
            if child.end_byte - child.start_byte > shortest
        ]
        outline.definitions.append(
            [_definition(node, text, lines) for node in parents if _is_definition(node)]
        )
    return outline


def _joints(parent: Any) -> Iterator[tuple[int, bool]]:
    """The first line of each child after the first, and whether a definition meets it there.

    Comments and decorators belong to what follows them, and a body to its signature.
    """
    body = parent.child_by_field_name("body")
    before, lead, row = None, None, -1
    for child in parent.named_children:
        first = child.start_point[0]
        if child.type.endswith(_LEADS):
            lead = first if lead is None and first > row else lead
        else:
            if before is not None and first > row and child != body:
                yield (first if lead is None else lead), _defines(before) or _defines(child)
            before, lead = child, None
        last_row, last_column = child.end_point
        row = last_row if last_column else last_row - 1  # It may end with its line break.


def _is_definition(node: Any) -> bool:
    if node.type in ("variable_declarator", "pair"):  # const moor = () => {...}
        value = node.child_by_field_name("value")
        return value is not None and "function" in value.type
    return bool(_DEFINITION.fullmatch(node.type))


def _defines(node: Any, depth: int = 2) -> bool:
    """A definition may be wrapped, as it is by `export`, `const`, a decorator or a template."""
    inner = node.named_children[-1:] if depth else []
    return _is_definition(node) or any(_defines(child, depth - 1) for child in inner)


def _definition(node: Any, text: str, lines: list[int]) -> Definition:
    name = node.child_by_field_name("name") or node.child_by_field_name("declarator") or node
    row = name.start_point[0]
    signature = text[lines[row] : lines[row + 1]][:200].strip().removesuffix("{").rstrip()
    return Definition(lines[row], lines[node.end_point[0] + 1] - 1, signature)


@cache
def _parser(language: str) -> Any:
    from tree_sitter import Language, Parser

    package, function = _GRAMMARS[language]
    return Parser(Language(getattr(import_module(f"tree_sitter_{package}"), function)()))
