"""An organization's set-up, as `cenote.yaml`, the flags and the environment give it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cenote_pipeline.settings import Settings, layered_settings

Labels = dict[str, Any]
"""What a sidecar or a rule gives: `acl`, `department`, `category`, `url`, `metadata`, `title`."""
RCLONE = "rclone://"


@dataclass(frozen=True)
class Source:
    """A folder or a URL. Its `name`, if it has one, starts each `source_path`."""

    location: str
    name: str = ""
    url: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    """For the fsspec back end. They name the variables that hold secrets, and hold none."""
    permissions: bool = False
    """Whether each file's list is the source's own."""

    @property
    def is_remote(self) -> bool:
        return "://" in self.location

    @property
    def is_rclone(self) -> bool:
        return self.location.startswith(RCLONE)

    def source_path(self, path: str) -> str:
        return f"{self.name}/{path}" if self.name else path


@dataclass(frozen=True)
class Rule:
    match: tuple[str, ...]
    labels: Labels


class RecordFields(NamedTuple):
    """An entry of `records`: which files hold records, and which field gives what."""

    match: tuple[str, ...]
    text: tuple[str, ...]
    metadata: tuple[str, ...] = ()
    id: str = ""
    title: str = ""
    url: str = ""
    acl: str = ""

    @property
    def names(self) -> set[str]:
        return {*self.text, *self.metadata, self.id, self.title, self.url, self.acl} - {""}


@dataclass(frozen=True)
class Plugins:
    """Import paths, such as `module:name`, and the folder of `cenote.yaml`."""

    readers: dict[str, str] = field(default_factory=dict)
    steps: tuple[str, ...] = ()
    chunker: str | None = None
    folder: str = ""
    code: dict[str, bytes] = field(default_factory=dict)
    """The modules that are single files in that folder. They travel with the work, so that
    every worker runs the code whose version is in the cache key."""

    @property
    def paths(self) -> list[str]:
        return [*self.readers.values(), *self.steps, *filter(None, [self.chunker])]


@dataclass(frozen=True)
class Organization:
    name: str
    sources: tuple[Source, ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)
    url: str | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    rules: tuple[Rule, ...] = ()
    records: tuple[RecordFields, ...] = ()
    sidecars: bool = True
    require_acl: bool = False
    prefer: tuple[str, ...] = ()
    plugins: Plugins = field(default_factory=Plugins)
    folder: str | None = None
    """The folder named on the command line, where that is the source."""
    config: str | None = None

    @property
    def is_restricted(self) -> bool:
        """Whether more text, or more readers, would be published without its entry."""
        gives_acl = any(rule.labels.get("acl") for rule in self.rules)
        gives_acl = gives_acl or bool(self.records)  # Without them, every field is published.
        gives_acl = gives_acl or any(source.permissions for source in self.sources)
        return any((self.include, self.exclude, gives_acl, self.require_acl, self.plugins.steps))

    def split(self, source_path: str) -> tuple[str, str]:
        """The source's name and the path in it, also for a source that has been retired."""
        name, _, path = source_path.partition("/")
        return (name, path) if self.sources[0].name and path else ("", source_path)

    def settings_with(self, overrides: dict[str, Any]) -> Settings:
        return layered_settings(
            {"a flag or the Launchpad": overrides, f"cenote.yaml, for {self.name}": self.settings}
        )
