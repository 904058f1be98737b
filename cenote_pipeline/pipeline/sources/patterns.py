"""Patterns in gitignore's syntax, matched with and without the source's name in front."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from unicodedata import normalize

from pathspec import GitIgnoreSpec

from cenote_pipeline.project.model import Organization, Source

EXCLUDED_FOLDERS = (
    *(".git/", ".hg/", ".svn/", ".bzr/", "CVS/"),
    *("node_modules/", "bower_components/", "site-packages/", "__pycache__/"),
    *(".venv/", "venv/", ".tox/"),
)


class Patterns:
    def __init__(self, lines: Sequence[str], source: Source) -> None:
        self.lines = [_inside(normalize("NFC", line), source) for line in lines]
        self._spec = GitIgnoreSpec.from_lines(self.lines)

    def match(self, path: str) -> bool:
        """`path` is inside the source, in NFC; a folder's ends in `/`."""
        return bool(self.lines) and self._spec.match_file(path)


def _inside(line: str, source: Source) -> str:
    """A pattern that starts with the source's name, as one that starts at its root."""
    sign, pattern = ("!", line[1:]) if line.startswith("!") else ("", line)
    first, _, rest = pattern.removeprefix("/").partition("/")
    return f"{sign}/{rest or '**'}" if source.name and first == source.name else line


class Selection:
    """Which of a source's files are documents."""

    def __init__(self, organization: Organization, source: Source) -> None:
        self._include = Patterns(organization.include, source)
        self._exclude = Patterns(organization.exclude, source)
        self._exclude_folders = Patterns([*EXCLUDED_FOLDERS, *organization.exclude], source)

    def has_file(self, path: str) -> bool:
        is_included = not self._include.lines or self._include.match(path)
        return is_included and not self._exclude.match(path)

    def has_folder(self, path: str) -> bool:
        if self._exclude_folders.match(path):
            return False
        return not self._include.lines or any(_reaches(line, path) for line in self._include.lines)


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
