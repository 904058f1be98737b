"""Where a source is, and how it is opened without a secret in `cenote.yaml`."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from cenote_pipeline.errors import ConfigurationError
from cenote_pipeline.project.model import RCLONE
from cenote_pipeline.project.strict_yaml import Node

_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}")
_SECRET = re.compile(r"(?i)secret|passw|token$|key$|key_id$|connection_string|authorization")
_GCS_METHODS = ("anon", "google_default", "cloud")
"""What gcsfs takes as `token` to say how it signs in."""
# A secret may have a slash in it, which ends the host for `urlsplit`.
_CREDENTIALS = re.compile(r"://[^/@]*:(?!\d+/)[^@]*@|\?")
_ADVICE = "Put it in an environment variable, and name that in the source's storage_options"


def split_rclone(location: str) -> tuple[str, str]:
    """The remote and the path. Anything but a plain name could carry options or a password."""
    remote, _, path = location.removeprefix(RCLONE).partition("/")
    if not re.fullmatch(r"[\w.+@][\w.+@ -]*", remote):
        raise ConfigurationError(
            "Write an rclone source as rclone://REMOTE/PATH, with a name from `rclone listremotes` "
            "and no colon. Its options and passwords belong in `rclone config`."
        )
    return remote, path.rstrip("/") or path[:1]


def resolve_location(location: str, home: Path) -> str:
    """A source's URL, or its absolute path."""
    if location.startswith("file:///"):
        location = unquote(location.removeprefix("file://"))
    if "://" not in location:
        return str((home / os.path.expanduser(location)).resolve())
    if location.startswith(RCLONE):
        remote, path = split_rclone(location)
        return f"{RCLONE}{remote}/{path}" if path else RCLONE + remote
    if _CREDENTIALS.search(location):
        raise ConfigurationError(f"A source's URL must not hold a password or a query. {_ADVICE}.")
    if "://" not in location.rstrip("/"):
        raise ConfigurationError(f"{location} names no place. Write it as s3://bucket/prefix.")
    return location.rstrip("/")


def anchor_models(settings: dict[str, Any], home: Path) -> dict[str, Any]:
    """The settings with a tokenizer's or a model's files as absolute paths, for runs elsewhere."""
    anchored = dict(settings)
    for key in ("tokenizer", "embedding_model"):
        name = settings.get(key)
        if name and name not in ("cl100k_base", "o200k_base"):
            path = os.path.abspath(home / os.path.expanduser(name))
            is_there = os.path.exists(path if key == "tokenizer" else f"{path}/tokenizer.json")
            if is_there or name.endswith(".json"):
                anchored[key] = path
    return anchored


def parse_options(node: Node) -> dict[str, Any]:
    """A back end's options as they are written: no variable is looked up yet."""
    options = {}
    for key, value in node.mapping().items():
        options[key] = parse_options(value) if value.is_mapping else value.value()
        text = str(options[key])
        is_harmless = _VARIABLE.fullmatch(text) or (key == "token" and text in _GCS_METHODS)
        if not value.is_mapping and _SECRET.search(key) and not is_harmless:
            raise value.error(f"{key} looks like a secret. {_ADVICE}: `{key}: $VARIABLE`.")
    return options


def expand_options(value: Any) -> Any:
    """The options, with the environment's value for each `$NAME` or `${NAME}`."""
    if isinstance(value, dict):
        return {key: expand_options(item) for key, item in value.items()}
    if not isinstance(value, str) or not (match := _VARIABLE.fullmatch(value)):
        return value
    # Without it a back end would fall back on the machine's own identity.
    if not os.environ.get(name := match[1] or match[2]):
        raise ConfigurationError(
            f"A source's storage_options name the environment variable {name}, which is not set."
        )
    return os.environ[name]
