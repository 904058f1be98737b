"""Following a path such as `box.zip!/offer.eml!/offer.md` to its document, without a lake."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from io import BytesIO
from itertools import accumulate, islice
from pathlib import Path
from typing import IO, Any

from cenote_pipeline.errors import ConfigurationError, ReadError
from cenote_pipeline.pipeline.containers import has_sidecar
from cenote_pipeline.pipeline.unpacking import as_container
from cenote_pipeline.project.model import Organization, Source
from cenote_pipeline.readers import check_file_size
from cenote_pipeline.readers.budget import Budget
from cenote_pipeline.readers.containers.member import Member
from cenote_pipeline.settings import Settings
from cenote_pipeline.sources.contents import RESTRICTING_SIDECAR, list_members
from cenote_pipeline.sources.labelling import Labelling
from cenote_pipeline.sources.member_rows import free_path
from cenote_pipeline.sources.members import INSIDE, Place, Placement
from cenote_pipeline.sources.walk import portable

Read = Callable[[tuple[bytes, str]], dict[str, Any]]


def look_into(
    path: Path, organization: Organization, settings: Settings, read: Read
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The document's row of `texts`, as far as it has one, and a few words on each member."""
    file, rest = _split(str(path))
    placement, place = _place_of(file, organization)
    stream: IO[bytes]
    with file.open("rb") as stream:
        while True:
            if place.error:
                raise ReadError(*place.error)
            row, members = _open(stream, place, settings, read)
            named = _by_name(members(), place, placement, settings, row["content_type"])
            if not rest:
                return row, [_described(name, member) for name, (_, member) in named.items()]
            name = next((n for n in _beginnings(portable(rest)) if n in named), None)
            if name is None:
                raise ConfigurationError(f"{file} has no member {rest}. Explain it to see them.")
            number, place = named[name]
            rest = portable(rest)[len(name + INSIDE) :]
            if not place.error:
                for member in islice(members(), number, number + 1):
                    stream = BytesIO(b"".join(member.pieces))


def _beginnings(path: str) -> Iterable[str]:
    return accumulate(path.split(INSIDE), lambda outer, name: outer + INSIDE + name)


def _split(path: str) -> tuple[Path, str]:
    for file in _beginnings(path):
        if Path(file).is_file():
            return Path(file), path[len(file + INSIDE) :]
    raise ConfigurationError(f"{path} is no file.")


def _place_of(file: Path, organization: Organization) -> tuple[Placement, Place]:
    """Patterns and `records` see the file's path in its source, or else its name."""
    whole = file.resolve()
    holders = (source for source in organization.sources if whole.is_relative_to(source.location))
    source = next(holders, Source(str(whole.parent)))
    path = portable(whole.relative_to(source.location).as_posix())
    # Whoever names a file wants to see it, whatever would keep it out of the lake.
    organization = replace(organization, include=(), require_acl=False)
    placement = Placement(organization, source)
    place = Place(path, "", Labelling(organization, source).columns(path, {}), file.stat().st_size)
    placement.choose_reader(place)
    return placement, place


def _open(
    stream: IO[bytes], place: Place, settings: Settings, read: Read
) -> tuple[dict[str, Any], Callable[[], Iterable[Member]]]:
    if opened := as_container(stream, place.claimed):
        return {"content_type": opened[0]}, lambda: opened[1](Budget(settings))
    check_file_size(place.size, settings)
    stream.seek(0)
    row = read((stream.read(), place.claimed))
    return row, lambda: row["attached"]


def _by_name(
    members: Iterable[Member], place: Place, placement: Placement, settings: Settings, kind: str
) -> dict[str, tuple[int, Place]]:
    """The members that are not excluded, each with its number among all."""
    contents, taken = list_members(members, Budget(settings), kind), Counter[str]()
    if has_sidecar(place, contents, placement):
        raise ReadError(*RESTRICTING_SIDECAR)
    return {
        free_path(member.path[len(place.path + INSIDE) :], member.claimed, taken): (number, member)
        for number, entry in enumerate(contents)
        if (member := placement.member(place, entry))
    }


def _described(name: str, member: Place) -> dict[str, Any]:
    code, cause = member.error or (None, None)
    return {"name": name, "bytes": member.size, "error_code": code, "error_message": cause}
