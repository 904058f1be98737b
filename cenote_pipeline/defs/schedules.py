"""The nightly run of every organization."""

import dagster as dg

from cenote_pipeline.defs.names import TRIGGER, Names
from cenote_pipeline.defs.partitions import survey
from cenote_pipeline.project.discovery import Project


def build_schedule(
    project: Project, names: Names, cron: str, timezone: str
) -> dg.ScheduleDefinition:
    @dg.schedule(
        name=names.of("nightly"),
        job_name=names.of("job"),
        cron_schedule=cron,
        execution_timezone=timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description="Brings every organization up to date, then drops its oldest versions.",
    )
    def nightly(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        active, skipped = survey(project, names, context.instance)
        for reason in skipped:
            context.log.warning(reason)
        tags = {TRIGGER: "schedule"}
        requests = [dg.RunRequest(run_key=name, partition_key=name, tags=tags) for name in active]
        return requests or dg.SkipReason(" ".join(skipped) or "There is no organization yet.")

    return nightly
