"""What keeps files out of every table. The lake has none of their names, so the source is asked."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from cenote_pipeline.errors import CenoteError
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.pipeline.run import as_last_run, last_set_up
from cenote_pipeline.project.discovery import Project
from cenote_pipeline.sources.patterns import EXCLUDED_FOLDERS, Patterns
from cenote_pipeline.sources.walk import Walk, portable

_NOT_INCLUDED = "No line of include in cenote.yaml matches it. Add one to have it read."
_EXCLUDED = "The line {} of exclude in cenote.yaml matches it. Remove that to have it read."
_NEVER_ENTERED = (
    "Folders named {} hold no documents as a rule, so they are not entered. "
    "Rename it, or move the documents out of it."
)


def patterns_of(store: OrganizationStore) -> dict[str, tuple[str, ...]] | None:
    """`include` and `exclude` in the last run's `cenote.yaml`; None if that cannot be read."""
    try:
        entries = as_last_run(Project(store.lake, Path()), store).entries()
    except CenoteError:
        return None
    own = entries.get(store.organization)
    return {"include": own.include, "exclude": own.exclude} if own else {}


def excluded_today(project: Project, store: OrganizationStore, most: int) -> list[tuple[str, str]]:
    """Each file's or folder's `source_path`, and the cause with its remedy."""
    organization = last_set_up(project, store)
    walks = (Walk(organization, source, store.lake) for source in organization.sources)
    return sorted(islice((found for walk in walks for found in _excluded(walk)), most))


def _excluded(walk: Walk) -> Iterator[tuple[str, str]]:
    causes = [
        (Patterns([line], walk.organization, walk.source), wording.format(line))
        for lines, wording in (
            (walk.organization.exclude[::-1], _EXCLUDED),
            (EXCLUDED_FOLDERS, _NEVER_ENTERED),
        )
        for line in lines
    ]
    pending = [""]
    while pending:
        try:
            folder = walk.folder(here := pending.pop())
        except OSError as error:
            if here:
                continue  # It has a row of its own among the documents.
            cause = f"The source {walk.source.location} cannot be listed: {error.strerror}."
            raise CenoteError(cause) from None
        pending += folder.subfolders
        for entry in folder.excluded:
            path = portable(here + entry.name) + "/" * (entry.kind == "folder")
            found = (cause for patterns, cause in causes if patterns.match(path))
            yield walk.source.source_path(path), next(found, _NOT_INCLUDED)
