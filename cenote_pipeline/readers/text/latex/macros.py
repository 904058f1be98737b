"""The macros that a document defines for itself, such as the name of its product."""

from collections.abc import Iterator
from typing import NamedTuple

from cenote_pipeline.readers.text.latex.syntax import Command, Group, Node, Stream

DEFINERS = ("def", "gdef", "newcommand", "renewcommand", "providecommand", "DeclareRobustCommand")
_MOST_GROWTH = 5  # times the source's length
_LEAST_ROOM = 100_000  # characters


class _Macro(NamedTuple):
    body: list[Node]
    arguments: int
    default: list[Node] | None


class Macros:
    """Expansion stops once it has added several times the source, since macros can multiply."""

    def __init__(self, source_length: int) -> None:
        self._defined: dict[str, _Macro] = {}
        self._room = _MOST_GROWTH * source_length + _LEAST_ROOM

    def define(self, definer: str, stream: Stream) -> None:
        name, arguments, default = stream.argument(), 0, None
        if definer.endswith("def"):
            while stream and not stream.has_group_next():
                arguments += isinstance(stream.popleft(), Command)
        elif (count := stream.option()) is not None:
            arguments = next((number for number in range(10) if count == [str(number)]), 0)
            default = stream.option()
        body = stream.argument()
        match name:
            case [Command(own)] if not any(_is_program(node, own) for node in _all_nodes(body)):
                self._defined[own] = _Macro(body, min(arguments, 9), default)

    def expand(self, name: str, stream: Stream) -> bool:
        """Put the macro's body at the head of the stream, if there is such a macro."""
        if self._room < 0 or not (macro := self._defined.get(name)):
            return False
        given = [] if macro.default is None else [stream.option() or macro.default]
        given += (stream.argument() for _ in range(macro.arguments - len(given)))
        nodes = _filled(macro.body, {f"#{n}": value for n, value in enumerate(given, 1)})
        for node in _all_nodes(nodes):
            self._room -= 1 + (len(node) if isinstance(node, str) else len(node[0]))
            if self._room < 0:
                return True
        stream.extendleft(reversed(nodes))
        return True


def _is_program(node: Node, own: str) -> bool:
    """Conditions and recursion need TeX itself. The arguments of such a macro are kept as text."""
    return isinstance(node, Command) and (node.name.startswith(("if", "@")) or node.name == own)


def _filled(body: list[Node], arguments: dict[str, list[Node]]) -> list[Node]:
    nodes: list[Node] = []
    for node in body:
        if isinstance(node, Group):
            nodes.append(Group(_filled(node.nodes, arguments), node.environment))
        else:
            nodes += arguments.get(node.name, [node]) if isinstance(node, Command) else [node]
    return nodes


def _all_nodes(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        if isinstance(node, Group):
            yield from _all_nodes(node.nodes)
