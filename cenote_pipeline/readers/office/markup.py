"""XML as the office readers see it: without namespaces, entities or duplicate branches.

Strict and transitional OOXML differ mainly in their namespaces, so names are local: `w:p` is `p`.
An attribute that refers to another part keeps a prefix, `r:id`, since a plain `id` may stand by it.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import IO
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from cenote_pipeline.errors import ReadError
from cenote_pipeline.readers.damage import parser_errors

_BATCH_BYTES = 1 << 18
_LONGEST_NUMBER = 20  # digits; none of Office's has over 64 bits
_RELATIONSHIPS = (
    "http://schemas.openxmlformats.org/officeDocument/2006/relationships",
    "http://purl.oclc.org/ooxml/officeDocument/relationships",
)


def parse(stream: IO[bytes], max_depth: int, pieces: str = "") -> Iterator[Element]:
    """Each element named `pieces` as it ends, and last the root, which no longer holds them."""
    tree, finished = TreeBuilder(), list[Element]()
    ancestors: list[Element] = []

    def start(name: str, attributes: dict[str, str]) -> None:
        if len(ancestors) >= max_depth:
            raise ReadError("max_depth", f"Its elements nest deeper than max_depth ({max_depth}).")
        local = {_local(key): value for key, value in attributes.items()}
        ancestors.append(tree.start(_local(name), local))

    def end(_name: str) -> None:
        element = tree.end(ancestors.pop().tag)
        if element.tag == pieces and ancestors:
            finished.append(element)
            del ancestors[-1][-1]
        elif element.tag == "AlternateContent" and ancestors:
            ancestors[-1][-1:] = _one_branch(element)

    parser = expat.ParserCreate(namespace_separator=" ")
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = tree.data
    parser.EntityDeclHandler = _refuse_entity
    is_read = False
    while not is_read:
        with parser_errors("file"):
            batch = stream.read(_BATCH_BYTES)
            parser.Parse(batch, is_read := not batch)
        yield from finished
        finished.clear()
    yield tree.close()


def within(parent: Element, *names: str, unless: tuple[str, ...] = ()) -> Iterator[Element]:
    """The outermost elements with these names, through any wrappers but those in `unless`."""
    for child in parent:
        if child.tag in names:
            yield child
        elif child.tag not in unless:
            yield from within(child, *names, unless=unless)


def attribute(element: Element | None, path: str, name: str = "val") -> str | None:
    """An attribute of the first element at `path`, if both exist."""
    found = None if element is None else element.find(path)
    return None if found is None else found.get(name)


def integer(text: str | None, default: int = 0) -> int:
    """An attribute's whole number. Office programs ignore a malformed one, and so does this."""
    try:
        return int(text) if text and len(text) <= _LONGEST_NUMBER else default
    except ValueError:
        return default


def is_true(text: str | None) -> bool:
    return text in ("1", "true", "on")


@lru_cache(maxsize=4096)
def _local(name: str) -> str:
    namespace, _, local = name.rpartition(" ")
    return f"r:{local}" if namespace in _RELATIONSHIPS else local


def _one_branch(alternatives: Element) -> list[Element]:
    """A shape is stored once for each generation of readers. Take the first that has text."""
    with_text = (branch for branch in alternatives if branch.find(".//t") is not None)
    return list(next(with_text, alternatives[0] if len(alternatives) else alternatives))


def _refuse_entity(*_declaration: object) -> None:
    raise ReadError("corrupt", "It declares XML entities, which no office program writes.")
