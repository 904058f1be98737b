"""Finding the lake and the organizations, from flags, `cenote.yaml` and the environment."""

import os
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path

from cenote_pipeline.errors import ConfigurationError, RefusedError, Remedy
from cenote_pipeline.lake.location import Location, locate_lake
from cenote_pipeline.lake.names import check_name
from cenote_pipeline.project.config_file import is_blank, read_config, with_code
from cenote_pipeline.project.locations import resolve_location
from cenote_pipeline.project.model import Organization, Source

PathLike = str | os.PathLike[str]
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
    folder: str | None = None
    """One folder or URL, in the place of all others."""
    only: str | None = None
    """The one organization to work on."""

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
        if not config and Path("cenote.yaml").exists():
            config = "cenote.yaml"
        only = "default" if folder and only is None else only
        return cls(
            lake=locate_lake(lake or os.environ.get("CENOTE_LAKE") or "data/lake"),
            sources=_absolute(sources or os.environ.get("CENOTE_SOURCES") or "data/raw"),
            config=_absolute(config) if config else None,
            folder=resolve_location(folder, Path.cwd()) if folder else None,
            only=None if only is None else check_name(only),
        )

    def names(self) -> list[str]:
        """Every organization with a folder or an entry. `organization` checks the name."""
        if self.only:
            return [self.only]
        return sorted({*self._configured(), *self._folders()})

    def entry(self, name: str) -> Organization:
        """What `cenote.yaml` says of it, if anything."""
        entry = self._configured().get(name, Organization(name))
        return replace(entry, plugins=with_code(entry.plugins))

    def organization(self, name: str, remembered: str | None = None) -> Organization:
        """Its set-up. `remembered` is the folder of an earlier run, used if there is no other."""
        entry = self.entry(check_name(name))
        if self.folder and entry.sources:
            raise ConfigurationError(
                f"{self.config} gives {name} its sources. Leave the folder out, "
                "or name another organization with --organization."
            )
        if not entry.sources:
            folder = self.folder or (None if name in self._folders() else remembered)
            location = folder or str(self._folders().get(name, self.sources / name).resolve())
            entry = replace(entry, sources=(Source(location),), folder=folder)
        for source in entry.sources:
            self._check_apart(source)
        sources = tuple(replace(source, url=source.url or entry.url) for source in entry.sources)
        return replace(entry, sources=sources, config=str(self.config) if self.config else None)

    def check_config_kept(self, name: str, last: str | None, remembered: str | None) -> None:
        """A `cenote.yaml` that is lost or forgotten must not publish what `last` held back."""
        if not self.config or (str(self.config) != last and name not in self._configured()):
            today = f"{self.config} has no entry for it" if self.config else "now there is none"
            raise ConfigurationError(
                f"{name} was last run with the cenote.yaml {last}, which holds back text or limits "
                f"who reads it, and {today}.",
                Remedy.NAME_CONFIG,
                f"To lift the limits, name one that says `organizations: {{{name}: {{}}}}`.",
            )
        if not self.entry(name).is_restricted and is_blank(self.config, name):
            raise RefusedError(
                f"{self.config} held back text of {name} or limited who reads it, and is now blank "
                "there. Restore it, or write {} there ([] for a list) to lift the limits."
            )
        # A file that is cut between two entries is valid. An organization that has lost its files
        # too has nothing to publish, and must still be open to `purge --all`.
        has_files = self.folder or remembered or name in self._folders()
        if has_files and self._configured() and name not in self._configured():
            raise RefusedError(
                f"{self.config} held back text of {name} or limited who reads it, and now has no "
                f"entry for it. Restore the entry, or write `{name}: {{}}` to lift the limits."
            )

    def _check_apart(self, source: Source) -> None:
        if not source.is_remote and self.config and _is_inside(self.config, Path(source.location)):
            raise ConfigurationError(
                f"{self.config} lies inside the source {source.location}, where anyone who can "
                "add a document could make it run code. Move it out."
            )
        if self._is_in_lake(source):
            raise ConfigurationError(
                f"The source {source.location} lies inside the lake.", Remedy.NAME_LAKE
            )

    def _is_in_lake(self, source: Source) -> bool:
        if isinstance(self.lake, str):
            return f"{source.location}/".startswith(f"{self.lake}/")
        return not source.is_remote and _is_inside(Path(source.location), self.lake)

    def _configured(self) -> dict[str, Organization]:
        return read_config(self.config) if self.config else {}

    def _folders(self) -> dict[str, Path]:
        return {
            unicodedata.normalize("NFC", path.name): path
            for path in self.sources.glob("*/")
            if not path.name.startswith((".", "_"))
            and path.name.casefold() not in _DRIVES_OWN_FOLDERS
            and not _is_same(path, Path(self.lake))
        }


def _is_inside(path: Path, folder: Path) -> bool:
    return any(_is_same(above, folder) for above in (path, *path.parents))


def _is_same(one: Path, other: Path) -> bool:
    """The file system is asked, since on macOS one folder has many spellings."""
    try:
        return one.samefile(other)
    except OSError:
        return one == other


def _absolute(path: PathLike) -> Path:
    return Path(path).expanduser().resolve()
