"""Finding the lake and the organizations, from flags, `cenote.yaml` and the environment."""

import os
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path

from cenote_pipeline.errors import ConfigurationError, Remedy
from cenote_pipeline.lake.location import Location, locate_lake
from cenote_pipeline.lake.names import check_name
from cenote_pipeline.project.config_file import read_config, with_code
from cenote_pipeline.project.locations import resolve_location
from cenote_pipeline.project.model import RCLONE, Organization, Source

PathLike = str | os.PathLike[str]
CONFIG = "cenote.yaml"
_DRIVES_OWN_FOLDERS = (
    *("lost+found", "$recycle.bin", "#recycle", "#snapshot", "~snapshot", "@eadir"),
    "system volume information",
)


@dataclass(frozen=True)
class Project:
    """Only locations. The folders and the file are read anew at each call, as a daemon needs."""

    lake: Location
    sources: Path
    """Each folder in it is an organization."""
    config: Path | None = None
    """The `cenote.yaml` that was named. Read `config_file` for the one that applies."""
    folder: str | None = None
    """One folder or URL, in the place of all others."""
    only: str | None = None
    """The one organization to work on."""
    home: Path | None = None
    """Where a `cenote.yaml` applies without being named, from the moment it is written."""

    @classmethod
    def locate(
        cls,
        lake: PathLike | None = None,
        sources: PathLike | None = None,
        config: PathLike | None = None,
        folder: str | None = None,
        only: str | None = None,
    ) -> "Project":
        """Fill in from the environment and the working folder what the caller leaves out."""
        config = config or os.environ.get("CENOTE_CONFIG")
        only = "default" if folder and only is None else only
        return cls(
            lake=locate_lake(lake or os.environ.get("CENOTE_LAKE") or "data/lake"),
            sources=_absolute(sources or os.environ.get("CENOTE_SOURCES") or "data/raw"),
            config=_absolute(config) if config else None,
            folder=resolve_location(folder, Path.cwd()) if folder else None,
            only=None if only is None else check_name(only),
            home=Path.cwd(),
        )

    @property
    def config_file(self) -> Path | None:
        if self.config or not self.home:
            return self.config
        # A link to a mount that is away must fail to be read, and not pass for no file.
        return _absolute(file) if os.path.lexists(file := self.home / CONFIG) else None

    def names(self) -> list[str]:
        """Every organization with a folder or an entry. `organization` checks the name."""
        if self.only:
            return [self.only]
        return sorted({*self.entries(), *self.folders()})

    def entry(self, name: str) -> Organization:
        """What `cenote.yaml` says of it, if anything."""
        entry = self.entries().get(name, Organization(name))
        return replace(entry, plugins=with_code(entry.plugins))

    def organization(self, name: str, remembered: str | None = None) -> Organization:
        """Its set-up. `remembered` is the folder of an earlier run, used if there is no other."""
        entry = self.entry(check_name(name))
        if self.folder and entry.sources:
            raise ConfigurationError(
                f"{self.config_file} gives {name} its sources. Leave the folder out, "
                "or name another organization with --organization."
            )
        if not entry.sources:
            folder = self.folder or (None if name in self.folders() else remembered)
            location = folder or str(self.folders().get(name, self.sources / name).resolve())
            entry = replace(entry, sources=(Source(location),), folder=folder)
        for source in entry.sources:
            self._check_apart(source)
        sources = tuple(replace(source, url=source.url or entry.url) for source in entry.sources)
        return replace(entry, sources=sources, config=str(self.config_file or "") or None)

    def _check_apart(self, source: Source) -> None:
        if (config := self.config_file) and is_inside(config, source.location):
            raise ConfigurationError(
                f"{config} lies inside the source {source.location}, where anyone who can "
                "add a document could make it run code. Move it out."
            )
        if is_inside(source.location, self.lake):
            raise ConfigurationError(
                f"The source {source.location} lies inside the lake.", Remedy.NAME_LAKE
            )

    def entries(self) -> dict[str, Organization]:
        return read_config(config) if (config := self.config_file) else {}

    def folders(self) -> dict[str, Path]:
        return {
            unicodedata.normalize("NFC", path.name): path
            for path in self.sources.glob("*/")
            if not path.name.startswith((".", "_"))
            and path.name.casefold() not in _DRIVES_OWN_FOLDERS
            and not _is_same(path, Path(self.lake))
        }


def is_inside(place: Location, folder: Location) -> bool:
    """Whether a path or a URL is that folder, or lies under it."""
    if str(place).startswith(RCLONE):  # SharePoint and many others ignore case and extra slashes.
        place, folder = (os.path.normpath(own).casefold() for own in (place, folder))
        return Path(place).is_relative_to(folder)
    if "://" in f"{place}{folder}":
        return f"{place}/".startswith(f"{folder}/")
    return any(_is_same(above, Path(folder)) for above in (Path(place), *Path(place).parents))


def _is_same(one: Path, other: Path) -> bool:
    """The file system is asked, since on macOS one folder has many spellings."""
    try:
        return one.samefile(other)
    except OSError:
        return one == other


def _absolute(path: PathLike) -> Path:
    return Path(path).expanduser().resolve()
