"""`_meta.yaml` and `<file>.meta.yaml`. Any doubt about one refuses the run."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from cenote_pipeline.errors import ConfigurationError, ReadError, RefusedError
from cenote_pipeline.project.labels import LABEL_KEYS, parse_labels
from cenote_pipeline.project.model import RULE, Labels
from cenote_pipeline.project.strict_yaml import Node
from cenote_pipeline.readers.text.decoding import decode
from cenote_pipeline.sources.entry import Entry
from cenote_pipeline.sources.walk import SIDECAR, Folder, Walk, portable

_DOWNLOADS = 8
_LARGEST = 1_000_000
_MISNAMED = {"meta.yaml", "meta.yml", ".meta.yaml", ".meta.yml"}
_WHY = "Nothing is published, since a guess could make a private text public."


def read_sidecars(walk: Walk, path: str, folder: Folder, blank: list[str]) -> dict[str, Labels]:
    """The labels for each file by its portable name, and for the folder itself under "".

    The paths of sidecars that say nothing at all are added to `blank`.
    """
    for entry in folder.files + folder.excluded:
        if entry.name.lower() in _MISNAMED and _has_acl(walk, path, entry):
            place = walk.source.source_path(portable(path + entry.name))
            raise RefusedError(
                f"{place} has an acl, but a folder's sidecar is named _meta.yaml. "
                f"Rename it, or exclude it in cenote.yaml. {_WHY}"
            )
    if not folder.sidecars:
        return {}
    names = {portable(e.name) for e in folder.files + folder.excluded}
    found: dict[str, Labels] = {}
    for entry, labels in zip(folder.sidecars, _read_all(walk, path, folder.sidecars), strict=True):
        place = walk.source.source_path(portable(path + entry.name))
        match = SIDECAR.fullmatch(portable(entry.name))
        target = (match and match["file"]) or ""
        if target in found:
            raise RefusedError(f"{place} has a twin with another ending. Keep one. {_WHY}")
        found[target] = labels or {}
        if labels is None:
            blank.append(place)
        if target and target not in names and "acl" in found[target]:
            raise RefusedError(
                f"{place} has an acl, but there is no file {target} beside it. "
                f"Rename it with its file, or delete it. {_WHY}"
            )
    return found


def labelled_by(sidecar: str) -> str:
    """The path of its file, or of its folder with the `/`."""
    folder, slash, name = sidecar.rpartition("/")
    match = SIDECAR.fullmatch(name)
    return folder + slash + ((match and match["file"]) or "")


def labels_path(sidecar: str, path: str) -> bool:
    own = labelled_by(sidecar)
    return path == own or path.startswith(own if own[-1:] in "/" else f"{own}!/")


def would_decide(sidecar: str, path: str, origin: str | None) -> bool:
    """Whether a list in this sidecar would beat the one that the document has from `origin`."""
    if origin == RULE or not labels_path(sidecar, path):
        return False
    return origin is None or len(labelled_by(origin)) < len(labelled_by(sidecar))


def _has_acl(walk: Walk, path: str, entry: Entry) -> bool:
    """Other programs use such names too, and a conda recipe is not even valid YAML."""
    if entry.kind == "folder" or entry.size > _LARGEST:
        return False
    if walk.selection.excludes(portable(path + entry.name)):
        return False
    data = _bytes(walk, path, entry)
    with suppress(ConfigurationError):
        has_line = re.search(r"(?m)^acl *:", decode(data) or "")
        return bool(has_line) or "acl" in Node.parse(data, entry.name).mapping()
    return False


def _read_all(walk: Walk, path: str, entries: list[Entry]) -> list[Labels | None]:
    read = partial(_read, walk, path)
    if not walk.source.is_remote:
        return list(map(read, entries))
    with ThreadPoolExecutor(_DOWNLOADS) as threads:
        return list(threads.map(read, entries))


def _read(walk: Walk, path: str, entry: Entry) -> Labels | None:
    place = walk.source.source_path(portable(path + entry.name))
    try:
        root = Node.parse(_bytes(walk, path, entry), place)
        return None if root.is_null else parse_labels(root.mapping(LABEL_KEYS), place)
    except ConfigurationError as error:
        raise RefusedError(f"{error} {_WHY}") from None


def _bytes(walk: Walk, path: str, entry: Entry) -> bytes:
    place = walk.source.source_path(portable(path + entry.name))
    if entry.size > _LARGEST:
        raise RefusedError(f"{place} is over a megabyte, too large for a sidecar. {_WHY}")
    if entry.kind == "no_path":
        raise RefusedError(f"{place} has // in its key, so it is in no folder. Rename it. {_WHY}")
    if entry.kind != "file":
        raise RefusedError(f"{place} is a link that leaves the source, or is no file. {_WHY}")
    try:
        return walk.drive.read(path + entry.name)
    except (OSError, ReadError) as error:
        cause = error.strerror if isinstance(error, OSError) else error.code
        raise RefusedError(f"{place} cannot be read ({cause}). {_WHY}") from None
