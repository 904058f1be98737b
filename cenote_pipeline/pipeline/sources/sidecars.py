"""`_meta.yaml` and `<file>.meta.yaml`. Any doubt about one refuses the run."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from cenote_pipeline.errors import ConfigurationError, ReadError, RefusedError
from cenote_pipeline.pipeline.sources.entry import Entry
from cenote_pipeline.pipeline.sources.walk import SIDECAR, Folder, Walk, portable
from cenote_pipeline.project.labels import LABEL_KEYS, parse_labels
from cenote_pipeline.project.model import Labels
from cenote_pipeline.project.strict_yaml import Node

_DOWNLOADS = 8
_LARGEST = 1_000_000
_WHY = "Nothing is published, since a guess could make a private text public."


def read_sidecars(walk: Walk, path: str, folder: Folder) -> dict[str, Labels]:
    """The labels for each file by its portable name, and for the folder itself under ""."""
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
        found[target] = labels
        if target and target not in names and "acl" in found[target]:
            raise RefusedError(
                f"{place} has an acl, but there is no file {target} beside it. "
                f"Rename it with its file, or delete it. {_WHY}"
            )
    return found


def _read_all(walk: Walk, path: str, entries: list[Entry]) -> list[Labels]:
    read = partial(_read, walk, path)
    if not walk.source.is_remote:
        return list(map(read, entries))
    with ThreadPoolExecutor(_DOWNLOADS) as threads:
        return list(threads.map(read, entries))


def _read(walk: Walk, path: str, entry: Entry) -> Labels:
    place = walk.source.source_path(portable(path + entry.name))
    if entry.size > _LARGEST:
        raise RefusedError(f"{place} is over a megabyte, too large for a sidecar. {_WHY}")
    if entry.kind != "file":
        raise RefusedError(f"{place} is a link that leaves the source, or is no file. {_WHY}")
    try:
        root = Node.parse(walk.drive.read(path + entry.name), place)
        return parse_labels(root.mapping(LABEL_KEYS), place)
    except ConfigurationError as error:
        raise RefusedError(f"{error} {_WHY}") from None
    except (OSError, ReadError) as error:
        cause = error.strerror if isinstance(error, OSError) else error.code
        raise RefusedError(f"{place} cannot be read ({cause}). {_WHY}") from None
