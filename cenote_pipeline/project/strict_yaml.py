"""YAML read node by node, so that each error has its line and no value is guessed at."""

import json
import re
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

import yaml

from cenote_pipeline.errors import ConfigurationError
from cenote_pipeline.readers.text.decoding import decode
from cenote_pipeline.settings import SETTINGS

_TAG = "tag:yaml.org,2002:"
_MOST_VALUES = 10_000
_DEEPEST = 20
_PASTED_SPACE = re.compile(r"(?m)(^ *(?:- )?[\w.]+:|^ *-)[\t\xa0]")
"""A tab or a no-break space after a key or a dash, which looks right and which PyYAML refuses."""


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
            return cls(yaml.compose(_PASTED_SPACE.sub(r"\1 ", text), yaml.SafeLoader), file)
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
        return self._node is None or self._node.tag == _TAG + "null"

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
        merged: dict[str, Node] = {}
        for key_node, value in self._node.value:
            key = Node(key_node, self._file, "a key")
            if key_node.tag == _TAG + "merge":
                merged = self._merged(Node(value, self._file, "<<"), known) | merged
                continue
            if (name := unicodedata.normalize("NFC", key.text())) in entries:
                raise key.error(f"{name!r} is given twice. Keep one.")
            if known is not None and name not in known:
                raise key.error(f"unknown key {name!r}. {_suggest(name, known)}")
            entries[name] = Node(value, self._file, name)
        return merged | entries

    def _merged(self, aliases: "Node", known: Collection[str] | None) -> dict[str, "Node"]:
        """What `<<: *other` brings in."""
        merged: dict[str, Node] = {}
        try:
            for other in aliases.items():
                merged = other.mapping(known) | merged
        except RecursionError:
            raise self.error("<< names a mapping that it is part of. Name another.") from None
        return merged

    def items(self) -> list["Node"]:
        """A list's items. A single value counts as a list of one."""
        if isinstance(self._node, yaml.SequenceNode):
            return [Node(item, self._file, f"an item of {self._key}") for item in self._node.value]
        if self.is_null or self.is_mapping:
            return [] if self.is_null else [self]
        if self.text().startswith("-"):
            raise self.error(f"{self._key} seems to be a list. Put a space after each dash.")
        if re.search("[,;]", self.text()):
            raise self.error(f"{self._key} seems to name several. Write them as [one, other].")
        return [self]

    def text(self) -> str:
        """As written: `no` and `007` are names here, not a boolean and a number."""
        if isinstance(self._node, yaml.CollectionNode):
            raise self.error(
                f"{self._key} must be a single value. Put quotes around any : [ or {{."
            )
        if self._node is None or self.is_null or not self._node.value.strip():
            hint = "Give it one, in quotes if it starts with ! or #."
            raise self.error(f"{self._key} has no value. {hint}")
        if not self._node.tag.startswith(_TAG):
            raise self.error(f"{self._key} starts with !, which YAML drops. Put quotes around it.")
        try:  # JSON writes an emoji as a pair of escapes, which PyYAML leaves apart.
            return str(self._node.value).encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError:
            raise self.error(
                f"{self._key} has a \\u escape of half a character. Mend it."
            ) from None

    def texts(self) -> tuple[str, ...]:
        return tuple(item.text() for item in self.items())

    def flag(self) -> bool:
        if (value := yaml.SafeLoader.bool_values.get(self.text().lower())) is None:
            raise self.error(f"{self._key} must be true or false.")
        return bool(value)

    def value(self) -> Any:
        """Free data. Only what JSON would spell the same is a number: 007 and 1.10 stay text."""
        return self._value(iter(range(_MOST_VALUES)), 0)

    def _value(self, budget: Iterator[int], depth: int) -> Any:
        # Aliases let a short file repeat itself without end.
        if next(budget, None) is None or depth > _DEEPEST:
            raise self.error(f"{self._key} holds too much. Keep it to a few values.")
        if isinstance(self._node, yaml.SequenceNode):
            return [item._value(budget, depth + 1) for item in self.items()]
        if not isinstance(self._node, yaml.ScalarNode) or self.is_null:
            entries = self.mapping().items()
            return None if self.is_null else {k: v._value(budget, depth + 1) for k, v in entries}
        text = self.text() if self._node.value.strip() else ""
        if self._node.tag == _TAG + "bool" and text.lower() in ("true", "false"):
            return text.lower() == "true"
        if self._node.tag in (_TAG + "int", _TAG + "float"):
            with suppress(ValueError):
                if json.dumps(number := json.loads(text)) == text:
                    return number
        return text


def _suggest(name: str, known: Collection[str]) -> str:
    if name in SETTINGS and "settings" in known:
        return "Put it under settings."
    if close := get_close_matches(name.lower(), known, 1):
        return f"Did you mean {close[0]!r}?"
    return f"Use one of: {', '.join(known)}."
