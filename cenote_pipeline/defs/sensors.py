"""The sensor that registers organizations, and runs one whose files have changed and settled."""

import json
import time
from itertools import takewhile

import dagster as dg
import msgspec

from cenote_pipeline.defs.names import OUTAGE, TRIGGER, Names
from cenote_pipeline.defs.partitions import survey
from cenote_pipeline.errors import CenoteError
from cenote_pipeline.pipeline.watching import Watch, look
from cenote_pipeline.project.discovery import Project

TICK_SECONDS = 15
"""Dagster ends a tick after 60. A listing that takes longer than this goes on in the next."""
OUTAGE_MINUTES = (1, 2, 5, 15, 60)
"""The wait after one outage, after two in a row, and so on."""


def build_sensor(project: Project, names: Names) -> dg.SensorDefinition:
    @dg.sensor(
        name=names.of("folders"),
        job_name=names.of("job"),
        minimum_interval_seconds=30,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Registers new organizations, and runs one once its files have settled.",
    )
    def folders(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        deadline = time.monotonic() + TICK_SECONDS
        active, skipped = survey(project, names, context.instance)
        # JSON by the standard library, which can carry a name that is not UTF-8.
        before = msgspec.convert(json.loads(context.cursor or "{}"), dict[str, Watch])
        watches = {name: before.get(name, Watch()) for name in [*before, *active] if name in active}
        requests = []
        for name in list(watches):
            if time.monotonic() > deadline:
                break
            watches[name] = watches.pop(name)  # To the back of the queue.
            try:
                watches[name], is_due = look(project, name, watches[name], deadline)
            except (CenoteError, OSError) as error:
                skipped.append(f"{name}: {error}")
                continue
            if is_due or (watches[name].is_unanswered and _is_retry_due(context, names, name)):
                requests.append(dg.RunRequest(partition_key=name, tags={TRIGGER: "sensor"}))
        reason = " ".join(skipped) or "No organization's files have changed and settled."
        return dg.SensorResult(
            requests,
            skip_reason=None if requests else reason,
            cursor=json.dumps(msgspec.to_builtins(watches)),
        )

    return folders


def _is_retry_due(context: dg.SensorEvaluationContext, names: Names, organization: str) -> bool:
    """Whether the last run met an outage long enough ago. Any other failure would only repeat."""
    own = dg.RunsFilter(job_name=names.of("job"), tags={"dagster/partition": organization})
    records = context.instance.get_run_records(own, limit=len(OUTAGE_MINUTES))
    outages = list(
        takewhile(lambda r: r.dagster_run.is_failure and OUTAGE in r.dagster_run.tags, records)
    )
    if not outages:
        return False
    return time.time() - (outages[0].end_time or 0) >= 60 * OUTAGE_MINUTES[len(outages) - 1]
