"""The sensor that registers organizations, and runs one whose files have changed and settled."""

import json
import time
from collections.abc import Sequence
from itertools import takewhile

import dagster as dg
import msgspec

from cenote_pipeline.defs.announcing import Announcer
from cenote_pipeline.defs.deployment import Deployment
from cenote_pipeline.defs.names import ORGANIZATION, OUTAGE, TRIGGER, UNFINISHED, Names
from cenote_pipeline.defs.partitions import survey
from cenote_pipeline.errors import CenoteError
from cenote_pipeline.pipeline.changed_files import Watch, look

TICK_SECONDS = 15
"""Dagster ends a tick after 60. A listing that takes longer than this goes on in the next."""
OUTAGE_MINUTES = (1, 2, 5, 15, 60)
"""The wait after one outage, after two in a row, and so on."""


def build_sensor(deployment: Deployment) -> dg.SensorDefinition:
    names, announcer = deployment.names, Announcer(deployment)

    @dg.sensor(
        name=names.of("folders"),
        job_name=names.of("job"),
        minimum_interval_seconds=30,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Registers new organizations, and runs one once its files have settled.",
    )
    def folders(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        found = survey(deployment, context.instance, announcer)
        active, skipped, deadline = found.active, found.skipped, time.monotonic() + TICK_SECONDS
        # JSON by the standard library, which can carry a name that is not UTF-8.
        before = msgspec.convert(json.loads(context.cursor or "{}"), dict[str, Watch])
        watches = {name: before.get(name, Watch()) for name in [*before, *active] if name in active}
        # Such a run can only fail, and say why. It has no partition and no check to turn red.
        requests = [
            dg.RunRequest(
                tags={ORGANIZATION: name},
                asset_selection=[names.key("chunks")],
                asset_check_keys=[],
            )
            for name in found.misnamed
            if not _last_runs(context, names, {ORGANIZATION: name})
        ]
        for name in list(watches):
            if time.monotonic() > deadline:
                break
            watches[name] = watches.pop(name)  # To the back of the queue.
            try:
                watches[name], is_due = look(deployment.project, name, watches[name], deadline)
            except (CenoteError, OSError) as error:
                skipped.append(f"{name}: {error}")
                continue
            if is_due or (watches[name].is_unanswered and _is_retry_due(context, names, name)):
                requests.append(dg.RunRequest(partition_key=name, tags={TRIGGER: "sensor"}))
        requests += _to_finish(context, deployment)
        reason = " ".join(skipped) or "No organization's files have changed and settled."
        return dg.SensorResult(
            requests,
            skip_reason=None if requests else reason,
            cursor=json.dumps(msgspec.to_builtins(watches)),
        )

    return folders


def _to_finish(context: dg.SensorEvaluationContext, deployment: Deployment) -> list[dg.RunRequest]:
    """One run for each that stopped embedding. Its key lets Dagster start it only once."""
    names = deployment.names
    stopped = dg.RunsFilter(
        job_name=names.of("job"), statuses=[dg.DagsterRunStatus.SUCCESS], tags={UNFINISHED: "true"}
    )
    keys = [names.key(name) for name in deployment.followers] or None
    return [
        dg.RunRequest(
            run.run_id, None, {TRIGGER: "sensor"}, asset_selection=keys, partition_key=name
        )
        for run in context.instance.get_runs(stopped, limit=10)
        if context.instance.has_dynamic_partition(
            names.of("organizations"), name := run.tags["dagster/partition"]
        )
    ]


def _is_retry_due(context: dg.SensorEvaluationContext, names: Names, organization: str) -> bool:
    """Whether the last run met an outage long enough ago. Any other failure would only repeat."""
    records = _last_runs(context, names, {"dagster/partition": organization})
    outages = list(
        takewhile(lambda r: r.dagster_run.is_failure and OUTAGE in r.dagster_run.tags, records)
    )
    if not outages:
        return False
    return time.time() - (outages[0].end_time or 0) >= 60 * OUTAGE_MINUTES[len(outages) - 1]


def _last_runs(
    context: dg.SensorEvaluationContext, names: Names, tags: dict[str, str]
) -> Sequence[dg.RunRecord]:
    own = dg.RunsFilter(job_name=names.of("job"), tags=tags)
    return context.instance.get_run_records(own, limit=len(OUTAGE_MINUTES))
