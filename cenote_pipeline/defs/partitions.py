"""Keeping Dagster's partitions in step with the organizations."""

import dagster as dg

from cenote_pipeline.defs.home import end_killed_runs
from cenote_pipeline.defs.names import Names
from cenote_pipeline.errors import ConfigurationError
from cenote_pipeline.lake.manifest import PAUSES
from cenote_pipeline.lake.store import OrganizationStore, organizations_in
from cenote_pipeline.project.discovery import Project


def survey(
    project: Project, names: Names, instance: dg.DagsterInstance
) -> tuple[list[str], list[str]]:
    """Register the organizations; give those that may run unattended, and why the others may not.

    One whose folder has gone is among the first, so that its run fails where people look.
    """
    end_killed_runs(project.lake, instance, names.of("job"))
    known = set(instance.get_dynamic_partitions(names.of("organizations")))
    active, skipped = [], []
    for name in sorted(
        {*project.names(), *([] if project.only else organizations_in(project.lake))}
    ):
        try:
            live = OrganizationStore(project.lake, name).live()
        except ConfigurationError as error:
            skipped.append(str(error))
            continue
        if live and live.purged:
            if name in known:
                instance.delete_dynamic_partition(names.of("organizations"), name)
        elif name not in known:
            instance.add_dynamic_partitions(names.of("organizations"), [name])
        if live and live.paused:
            skipped.append(f"{name} is skipped. {PAUSES[live.paused]}")
        else:
            active.append(name)
    return active, skipped
