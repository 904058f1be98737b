"""YAML read node by node, so that each error has its line and no value is guessed at."""

from collections.abc import Collection
from difflib import get_close_matches
from typing import Any

import yaml

from cenote_pipeline.errors import ConfigurationError
from cenote_pipeline.extraction.decoding import decode

_NULL = "tag:yaml.org,2002:null"


class Node:
    """A value in a YAML file. Each accessor gives one type, or raises `ConfigurationError`."""

    def __init__(self, node: yaml.Node | None, file: str, key: str = "the file") -> None:
        self._node, self._file, self._key = node, file, key

    @classmethod
    def parse(cls, data: bytes, file: str) -> "Node":
        """The file may be in any encoding that an editor saves."""
        if (text := decode(data)) is None:
            raise ConfigurationError(f"{file} is not a text file. Save it as plain text.")
        try:
            return cls(yaml.compose(text, yaml.SafeLoader), file)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            hint = "Indent with spaces, and put quotes around a value that has * : # or @."
            message = f"{file}, line {line}: not valid YAML ({error.problem}). {hint}"
        except (yaml.YAMLError, RecursionError):
            message = f"{file}: not valid YAML. Save it as plain text."
        raise ConfigurationError(message)

    @property
    def place(self) -> str:
        return f"{self._file}, line {self._node.start_mark.line + 1 if self._node else 1}"

    @property
    def is_null(self) -> bool:
        return self._node is None or self._node.tag == _NULL

    @property
    def is_mapping(self) -> bool:
        return isinstance(self._node, yaml.MappingNode)

    def error(self, problem: str) -> ConfigurationError:
        return ConfigurationError(f"{self.place}: {problem}")

    def mapping(self, known: Collection[str] | None = None) -> dict[str, "Node"]:
        if self.is_null:
            return {}
        if not isinstance(self._node, yaml.MappingNode):
            raise self.error(f"{self._key} must hold lines of the form `key: value`.")
        entries: dict[str, Node] = {}
        for key_node, value in self._node.value:
            key = Node(key_node, self._file, "a key")
            if (name := key.text()) in entries:
                raise key.error(f"{name!r} is given twice. Keep one.")
            if known is not None and name not in known:
                raise key.error(f"unknown key {name!r}. {_suggest(name, known)}")
            entries[name] = Node(value, self._file, name)
        return entries

    def items(self) -> list["Node"]:
        """A list's items. A single value counts as a list of one."""
        if isinstance(self._node, yaml.SequenceNode):
            return [Node(item, self._file, f"an item of {self._key}") for item in self._node.value]
        return [] if self.is_null else [self]

    def text(self) -> str:
        """As written: `no` and `007` are names here, not a boolean and a number."""
        if not isinstance(self._node, yaml.ScalarNode) or self.is_null or not self._node.value:
            hint = "If it starts with ! or #, put quotes around it."
            raise self.error(f"{self._key} must be a single value. {hint}")
        return str(self._node.value)

    def texts(self) -> tuple[str, ...]:
        return tuple(item.text() for item in self.items())

    def flag(self) -> bool:
        if (value := yaml.SafeLoader.bool_values.get(self.text().lower())) is None:
            raise self.error(f"{self._key} must be true or false.")
        return bool(value)

    def value(self) -> Any:
        """Free data, with YAML's own types."""
        try:
            return self._node and yaml.SafeLoader("").construct_document(self._node)
        except (yaml.YAMLError, ValueError):
            raise self.error(f"{self._key} has a value that YAML cannot read. Quote it.") from None


def _suggest(name: str, known: Collection[str]) -> str:
    if close := get_close_matches(name.lower(), known, 1):
        return f"Did you mean {close[0]!r}?"
    return f"Use one of: {', '.join(known)}."
