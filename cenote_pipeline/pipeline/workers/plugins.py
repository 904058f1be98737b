"""The user's readers, steps and chunker: loading them, and holding them to the document model."""

import sys
from dataclasses import replace
from functools import cache
from pkgutil import resolve_name
from typing import Any

from cenote_pipeline.errors import ConfigurationError, ReadError
from cenote_pipeline.extraction import extract, reader_hint
from cenote_pipeline.model import Chunk, Document, Removal
from cenote_pipeline.pipeline.workers.realign import realign
from cenote_pipeline.project.model import Plugins
from cenote_pipeline.settings import Settings


@cache
def load(path: str, folder: str) -> Any:
    """The named object; a class is called with no arguments. It must have a `version`."""
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        plugin = resolve_name(path)
        plugin = plugin() if isinstance(plugin, type) else plugin
    except Exception as error:
        raise ConfigurationError(
            f"The plug-in {path} cannot be loaded ({type(error).__name__}: {error}). "
            "Put its module beside cenote.yaml, or install it."
        ) from None
    if getattr(plugin, "version", None) is None:
        raise ConfigurationError(
            f"The plug-in {path} has no version. Set its `version` attribute, "
            "and change it whenever its output changes."
        )
    return plugin


def versioned(path: str, plugins: Plugins) -> str:
    return f"{path}@{load(path, plugins.folder).version}"


def run_reader(path: str, plugins: Plugins, data: bytes, settings: Settings) -> Document:
    """The reader's text goes through our own, as Markdown or HTML if it says so, else as plain."""
    given = _call(path, load(path, plugins.folder), data, Document)
    suffix = {"markdown": "md", "html": "html"}.get(given.content_type, "txt")
    document = extract(given.content.encode(errors="replace"), reader_hint(f"a.{suffix}"), settings)
    stated = ("content_type", "title", "author", "created", "modified", "language", "metadata")
    return replace(document, **{key: getattr(given, key) for key in stated if getattr(given, key)})


def run_step(path: str, plugins: Plugins, document: Document) -> Document:
    """Apply the step to the content, then to each other text that would reach the lake."""
    step = load(path, plugins.folder)

    def through(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: through(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [through(item) for item in value]
        if isinstance(value, str):
            return _call(path, step, Document("", value), Document).content
        return value

    changed = _call(path, step, document, Document)
    if changed.content_type is None:  # Made anew, and not with `replace`.
        changed = replace(document, content=changed.content, metadata=changed.metadata)
    changed = realign(document, changed)
    # What the step has set itself, it has seen.
    unseen: dict[str, Any] = {
        key: through(getattr(changed, key)) or None
        for key in ("title", "author")
        if getattr(changed, key) == getattr(document, key)
    }
    metadata = {
        key: through(value) if document.metadata.get(key) == value else value
        for key, value in changed.metadata.items()
    }
    removed = (Removal(through(r.text), r.reason, r.offset, r.page) for r in changed.removed)
    return replace(
        changed,
        **unseen,
        metadata=metadata,
        removed=tuple(removal for removal in removed if removal.text),
    )


def run_chunker(path: str, plugins: Plugins, document: Document) -> list[Chunk]:
    chunker = load(path, plugins.folder)
    return list(_call(path, lambda d: list(chunker.chunk(d)), document, list))


def _call(path: str, function: Any, argument: Any, returns: type) -> Any:
    try:
        result = function(argument)
    except (ReadError, MemoryError):
        raise
    except Exception as error:
        raise ReadError.unexpected("plugin", f"The plug-in {path}", error) from None
    if not isinstance(result, returns):
        raise ReadError("plugin", f"The plug-in {path} must return a {returns.__name__}.")
    return result
