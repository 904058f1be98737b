"""Keeping Dagster's partitions in step with the organizations."""

import time
from dataclasses import dataclass, field

import dagster as dg

from cenote_pipeline.defs.announcing import Announcer
from cenote_pipeline.defs.deployment import Deployment
from cenote_pipeline.defs.killed_runs import end_killed_runs
from cenote_pipeline.errors import CenoteError, ConfigurationError
from cenote_pipeline.lake.manifest import PAUSES
from cenote_pipeline.lake.names import check_name
from cenote_pipeline.lake.store import organizations_in
from cenote_pipeline.project.discovery import Project
from cenote_pipeline.reporting.troubles import every_organization, is_misnamed

ANNOUNCING_SECONDS = 10
"""Of a tick's 60. What is left over waits for the next."""


@dataclass
class Survey:
    active: list[str] = field(default_factory=list)
    """May run unattended. One whose folder has gone is here, to fail where people look."""
    misnamed: list[str] = field(default_factory=list)
    """Folders that cannot be organizations. Each has a partition, for a run to say so."""
    skipped: list[str] = field(default_factory=list)
    """Why those that are not active are not."""


def survey(
    deployment: Deployment, instance: dg.DagsterInstance, announcer: Announcer | None = None
) -> Survey:
    """Register the organizations, end killed runs, and announce what Dagster has missed."""
    end_killed_runs(deployment, instance)
    partitions, found = deployment.names.of("organizations"), Survey()
    known, names = (
        set(instance.get_dynamic_partitions(partitions)),
        every_organization(deployment.project),
    )
    usable, retired = list[str](), list[str]()
    for name in names:
        try:
            live = deployment.store(name).live()
        except CenoteError as error:
            found.skipped.append(str(error))
            if not is_misnamed(name):
                found.active.append(name)  # Its run says what is wrong, and may mend it.
            elif name.isprintable() and "..." not in name:  # Dagster refuses other keys.
                found.misnamed.append(name)
            continue
        (retired if live and live.purged else usable).append(name)
        if live and live.paused:
            found.skipped.append(f"{name} is skipped. {PAUSES[live.paused]}")
        else:
            found.active.append(name)
    if new := sorted({*usable, *found.active, *found.misnamed} - known):
        instance.add_dynamic_partitions(partitions, new)
    if announcer:
        deadline = time.monotonic() + ANNOUNCING_SECONDS
        announcer.announce(instance, [*known.intersection(retired), *usable], deadline)
    for name in known:
        if name in retired or (is_misnamed(name) and name not in names):
            instance.delete_dynamic_partition(partitions, name)
    return found


def refuse_unknown(project: Project, name: str) -> None:
    """Before the lock is taken, which would make an organization of a typing mistake."""
    try:
        check_name(name)
    except ConfigurationError as error:
        raise ConfigurationError(f"{error} Rename its folder in {project.sources}.") from None
    if project.folder and name != project.only:
        raise ConfigurationError(f"This Dagster was started for {project.only}, not for {name}.")
    if name not in project.names() and name not in organizations_in(project.lake):
        raise ConfigurationError(
            f"There is no organization {name}. Give it a folder in {project.sources} or an entry "
            "in cenote.yaml. If the name is a mistake, delete the partition: the lake has no trace "
            "of it."
        )
