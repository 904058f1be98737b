"""Restrictions are not bypassed by a name: that of `cenote.yaml`, a folder or an organization."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

import polars as pl

from cenote_pipeline.errors import CenoteError, ConfigurationError, RefusedError, Remedy
from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.store import OrganizationStore, organizations_in
from cenote_pipeline.pipeline.access.remarks import held_lists
from cenote_pipeline.project.config_file import is_blank
from cenote_pipeline.project.discovery import CONFIG, Project, is_inside
from cenote_pipeline.project.model import Organization
from cenote_pipeline.project.strict_yaml import Node
from cenote_pipeline.sources.sidecar_names import SIDECAR

_YAML = re.compile(r"(?!\.[_#])[._]?(.+?)(?:\.y[aml]{1,3})+(?:\.txt)?")
_STEMS = ("cenote", "cenote-pipeline", "cenote-config")
_LIKENESS = 0.82
"""The share of letters that two names have in common: `centoe` has it, and `note` has not."""


def refuse_misnamed_config(project: Project) -> None:
    """A file that looks meant as `cenote.yaml`, but would not be read."""
    if project.config or not project.home:
        return
    config, named = project.config_file, [Path(project.folder)] if project.folder else []
    for folder in (project.home, project.sources, *named):
        for file in folder.glob("*.[yY]*"):
            name = _YAML.fullmatch(file.name.lower())
            is_near = name and get_close_matches(name[1], _STEMS, cutoff=_LIKENESS)
            if is_near and not (config and is_inside(file, config)):
                raise RefusedError(
                    f"{file} would be ignored, with any restrictions in it. "
                    f"Move what it says to {project.home / CONFIG}, and delete it."
                )


def refuse_lost_config(project: Project, name: str, live: Manifest) -> None:
    """A `cenote.yaml` that is lost or forgotten must not publish what it held back."""
    config, entries = project.config_file, project.entries()
    if not config or (str(config) != live.config and name not in entries):
        today = f"{config} has no entry for it" if config else "now there is none"
        raise ConfigurationError(
            f"{name} was last run with the cenote.yaml {live.config}, which holds back text or "
            f"limits who reads it, and {today}.",
            Remedy.NAME_CONFIG,
            f"To lift the limits, name one that says `organizations: {{{name}: {{}}}}`.",
        )
    limited = f"{config} held back text of {name} or limited who reads it, and"
    if not project.entry(name).is_restricted and is_blank(config, name):
        raise RefusedError(
            f"{limited} is now blank there. "
            "Restore it, or write {} there ([] for a list) to lift the limits."
        )
    # A file that is cut between two entries is valid. An organization that has lost its files
    # too has nothing to publish, and must still be open to `purge --all`.
    has_files = project.folder or live.folder or name in project.folders()
    if has_files and entries and name not in entries:
        raise RefusedError(
            f"{limited} now has no entry for it. "
            f"Restore the entry, or write `{name}: {{}}` to lift the limits."
        )


def refuse_restricted_folder(project: Project, organization: Organization, folder: str) -> None:
    """A folder from the command line has neither another's rules nor the sidecars above it."""
    for other, source in _sources(project):
        is_own = other.name == organization.name
        is_part, is_whole = is_inside(folder, source), is_inside(source, folder)
        if not (is_part or is_whole) or (is_own and is_part and is_whole):
            continue
        store = OrganizationStore(project.lake, other.name)
        live = store.live()
        if (
            other.is_restricted
            or (live and not is_own and (live.restricted or held_lists(store, live)))
            or ("://" in folder and not is_whole and _has_lists(_files(store)))
        ):
            raise RefusedError(
                f"{folder} has files of {other.name}, whose restrictions would not apply to it. "
                f"Run {other.name} without a folder. To publish the files a second time, give the "
                "folder to an organization in cenote.yaml, under sources.",
                *([Remedy.RETIRE] if not project.folder else []),
            )
    if organization.sidecars and (sidecar := _sidecar_above(Path(folder))):
        raise RefusedError(
            f"{sidecar} limits who reads {folder}, but lies outside it and would not apply. "
            f"Run {sidecar.parent}, or copy that sidecar into the folder."
        )


def refuse_renamed_organization(project: Project, new: Organization) -> None:
    """One that nobody has written an entry for may be a restricted one under another name."""
    if new.name in project.entries() or _is_gone(new.sources[0].location):
        return
    for other, source in _sources(project):
        if other.name == new.name or not _is_gone(source):
            continue
        store = OrganizationStore(project.lake, other.name)
        live, files = store.live(), _files(store)
        if files.height:
            is_restricted = other.is_restricted or (live and live.restricted) or _has_lists(files)
        else:  # Its entry may be for a folder that was renamed before it was ever run.
            has_only_stored = live and live.documents
            is_restricted = other.is_restricted and not (has_only_stored or os.path.isdir(source))
        if is_restricted:
            raise RefusedError(
                f"{new.name} is new, and may be {other.name} under another name: that one has "
                f"restrictions, and its folder {source} is gone or empty. Bring the folder back, "
                f"or give {new.name} an entry in cenote.yaml, with its rules or as "
                f"`organizations: {{{new.name}: {{}}}}`."
            )


def _sources(project: Project) -> Iterator[tuple[Organization, str]]:
    """Each organization that may have restrictions, with each of its folders."""
    entries, folders = project.entries(), project.folders()
    for name in sorted({*entries, *organizations_in(project.lake)}):
        entry = entries.get(name, Organization(name))
        if entry.sources:
            yield from ((entry, source.location) for source in entry.sources)
        elif name in folders:
            yield entry, str(folders[name].resolve())
        else:
            live = None
            with suppress(CenoteError):  # One organization's damage stops no other.
                live = OrganizationStore(project.lake, name).live()
            yield entry, (live and live.folder) or str(project.sources / name)


def _files(store: OrganizationStore) -> pl.DataFrame:
    return store.scan(store.live(), "catalogue").drop_nulls("source").select("acl").collect()


def _has_lists(files: pl.DataFrame) -> bool:
    return bool(files["acl"].list.len().sum())


def _is_gone(location: str) -> bool:
    """A mount that is away leaves an empty folder. Remote sources are not asked."""
    return "://" not in location and not any(Path(location).glob("[!.]*"))


def _sidecar_above(folder: Path) -> Path | None:
    """The one that would give the folder a list, unless that lies in the folder itself."""
    for place in (folder, *folder.parents) if folder.is_absolute() else ():
        for file in filter(lambda file: SIDECAR.fullmatch(file.name), place.glob("_*")):
            if file.name.lower().startswith("_meta."):
                acl = Node.parse(file.read_bytes(), str(file)).mapping().get("acl")
                if acl:
                    return file if acl.items() and place != folder else None
    return None
