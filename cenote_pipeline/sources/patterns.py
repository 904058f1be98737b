"""Patterns in gitignore's syntax, matched with and without the source's name in front."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cache
from unicodedata import normalize

from pathspec import GitIgnoreSpec

from cenote_pipeline.project.model import Organization, Source

EXCLUDED_FOLDERS = (
    *(".git/", ".hg/", ".svn/", ".bzr/"),
    *("node_modules/", "bower_components/", "site-packages/", "__pycache__/"),
    *(".venv/", "venv/", ".tox/"),
    # A drive's own folders, which hold deleted files and old copies or cannot be listed.
    *("$RECYCLE.BIN/", "$Recycle.Bin/", r"\#recycle/", r"\#snapshot/", "~snapshot/", "@eaDir/"),
    *("System Volume Information/", "lost+found/", "__MACOSX/"),
)


class Patterns:
    """The lines as they apply inside one of the organization's sources."""

    def __init__(self, lines: Sequence[str], organization: Organization, source: Source) -> None:
        names = {other.name for other in organization.sources if other.name}
        inside = (_inside(normalize("NFC", line), source.name, names) for line in lines)
        self.lines = [line for line in inside if line]
        self._spec = GitIgnoreSpec.from_lines(self.lines)
        containers = (
            line[: end.start()] for line in self.lines for end in re.finditer("(?<=.)!/", line)
        )
        self._container_spec = GitIgnoreSpec.from_lines(
            line if "/" in line else f"/{line}" for line in containers if line[0] != "!"
        )
        self._folder_spec = GitIgnoreSpec.from_lines(line.rstrip("/") for line in self.lines)

    def match(self, path: str) -> bool:
        """`path` is inside the source, in NFC."""
        # The library's expressions stop at a line break, which a folder's name may have.
        return bool(self.lines) and self._spec.match_file(path.replace("\n", " "))

    def verdict(self, path: str) -> bool | None:
        """As `match`, but None where no line speaks of the path, not even a negated one."""
        return self._spec.check_file(path.replace("\n", " ")).include

    def leads_into(self, path: str) -> bool:
        """Whether a line names something inside this container, as `box.zip!/docs/` does."""
        return self._container_spec.match_file(path.replace("\n", " "))

    def match_folder(self, path: str) -> bool:
        """The library ranks patterns as git does only for files, so the folder poses as one."""
        return self._folder_spec.match_file(path.rstrip("/").replace("\n", " "))


def _inside(line: str, own: str, names: set[str]) -> str | None:
    """A pattern that starts with a source's name starts at that source's root, and no other's."""
    sign, pattern = ("!", line[1:]) if line.startswith("!") else ("", line)
    first, _, rest = pattern.removeprefix("/").partition("/")
    if first == own and own:
        return f"{sign}/{rest or '**'}"
    # A single name without a slash before it matches at any depth, as in gitignore.
    return None if first in names and (rest or pattern.startswith("/")) else line


class Selection:
    """Which of a source's files are documents."""

    def __init__(self, organization: Organization, source: Source) -> None:
        self._includes_all = not organization.include
        self.has_all = not organization.include and not organization.exclude
        self._include = Patterns(organization.include, organization, source)
        self._exclude = Patterns(organization.exclude, organization, source)
        self._exclude_folders = Patterns(
            [*EXCLUDED_FOLDERS, *organization.exclude], organization, source
        )

    def has_file(self, path: str) -> bool:
        include = self._include
        is_included = self._includes_all or include.match(path) or include.leads_into(path)
        return is_included and not self._exclude.match(path)

    def excludes(self, path: str) -> bool:
        return self._exclude.match(path)

    def has_folder(self, path: str) -> bool:
        if self._exclude_folders.match_folder(path):
            return False
        return self._includes_all or any(_reaches(line, path) for line in self._include.lines)


def _reaches(pattern: str, folder: str) -> bool:
    """Whether the pattern could match something in the folder."""
    if pattern.startswith("!"):
        return False
    if "/" not in pattern.rstrip("/"):
        return True
    for step, name in zip(pattern.strip("/").split("/"), folder.split("/")[:-1], strict=False):
        if step == "**" or "\\" in step or "[" in step:
            return True
        if not fnmatchcase(name, step):
            return False
    return True


def excluded_among(organization: Organization, source_paths: Iterable[str]) -> list[str]:
    """Those that today's patterns leave out, whether or not they are still there."""
    if not organization.include and not organization.exclude:
        return []
    selection = cache(lambda name: Selection(organization, Source("", name)))
    has_folder = cache(lambda name, folder: selection(name).has_folder(folder))

    def is_in(source_path: str) -> bool:
        name, path = organization.split(source_path)
        file = path.partition("!/")[0]
        folders = (file[: end + 1] for end, letter in enumerate(file) if letter == "/")
        if file != path and selection(name).excludes(path):
            return False
        return selection(name).has_file(file) and all(has_folder(name, f) for f in folders)

    return [path for path in source_paths if not is_in(path)]
