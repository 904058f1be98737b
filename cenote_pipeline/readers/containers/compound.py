"""The compound file around Outlook's messages, old Office files and embedded objects."""

from collections.abc import Callable
from io import BytesIO

import olefile

from cenote_pipeline.readers.budget import Budget
from cenote_pipeline.readers.damage import corrupt, parser_errors

Streams = dict[str, bytes]
"""By path, with `/` between the storages."""


def streams_of(data: bytes, budget: Budget, wanted: Callable[[str], object] = bool) -> Streams:
    """Streams may share their sectors, so what they hold beyond the file's size is unpacked."""
    with parser_errors("file"), olefile.OleFileIO(BytesIO(data)) as file:
        paths = [path for path in file.listdir() if wanted("/".join(path))]
        budget.check(unpacked=sum(map(file.get_size, paths)) - len(data))
        streams = {"/".join(path): file.openstream(path).read() for path in paths}
        if any(len(stream) < file.get_size(path) for path, stream in streams.items()):
            raise corrupt("file")  # olefile gives what is left of a file that was cut short.
        return streams


def storages(streams: Streams) -> dict[str, Streams]:
    """The streams in each storage at the top, in the order of the storages' names."""
    found: dict[str, Streams] = {}
    for path, data in sorted(streams.items()):
        storage, slash, rest = path.partition("/")
        if slash:
            found.setdefault(storage, {})[rest] = data
    return found
