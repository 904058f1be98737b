"""What follows when a step fails: another try, or else a record, a message and a clear error."""

import os
from collections.abc import Iterator
from contextlib import suppress

import dagster as dg

from cenote_pipeline.defs.deployment import Deployment
from cenote_pipeline.defs.metadata import last_materialization
from cenote_pipeline.defs.names import OUTAGE
from cenote_pipeline.defs.statistics import dashboard_event
from cenote_pipeline.errors import (
    CenoteError,
    DatabaseOutageError,
    Message,
    OutageError,
    Remedy,
    in_dagster,
    message_of,
)
from cenote_pipeline.lake.attempts import last_attempt, note_failure
from cenote_pipeline.lake.store import organizations_in
from cenote_pipeline.reporting.troubles import GRAVE, Trouble, every_organization
from cenote_pipeline.reporting.webhook import report_troubles, send

RETRY_SECONDS = (10, 30, 60)
"""The waits before a step that met an outage is tried again."""
_OUTAGES = OutageError, DatabaseOutageError
_NO_RESULT = "It has found no fault, but Dagster can show a check only as passed or failed."

Context = dg.AssetExecutionContext


def retry_after_outage(deployment: Deployment, context: Context, error: Exception) -> None:
    """Raises Dagster's request for another try, after an outage."""
    if not isinstance(error, _OUTAGES):
        return
    context.instance.add_run_tags(context.run.run_id, {OUTAGE: "true"})
    waits, tried = RETRY_SECONDS, context.retry_number
    if (
        deployment.retries
        and tried < len(waits)
        and not _is_gone(deployment, context.partition_key)
    ):
        raise dg.RetryRequested(len(waits), waits[tried]) from error


def aftermath(
    deployment: Deployment, context: Context, error: Exception, stage: str, checks_left: set[str]
) -> Iterator[dg.AssetCheckResult | dg.AssetMaterialization]:
    """Report the failure in the checks, the lake, the webhook and the dashboard.

    Only the checks hear of a run that was not to publish, or whose organization does not exist.
    """
    name, warn = context.partition_key, deployment.warning(context.log)
    yield from _checks_not_run(deployment, context, stage, checks_left)
    if deployment.names.key("chunks") not in context.selected_asset_keys:
        return
    message, is_recorded = _message(deployment, name, error), False
    # Whatever made the run fail, such as a full disk, must not replace its error here.
    with suppress(CenoteError, OSError):
        if name not in every_organization(deployment.project):
            return
        if name in organizations_in(deployment.project.lake):
            note_failure(store := deployment.store(name), context.run.run_id, message)
            if last_attempt(store).error == message:
                report_troubles(store, warn)
                is_recorded = True
    if not is_recorded:
        send(name, [Trouble(GRAVE, ("The last run failed.", *message))], warn)
    with suppress(CenoteError, OSError):
        yield dashboard_event(deployment, name, None if is_recorded else message)


def failure_of(deployment: Deployment, context: Context, error: Exception, stage: str) -> Exception:
    """The error to raise to Dagster. Ours name their stage, and only an outage may be retried."""
    deployment.observer.failed(error)
    if not isinstance(error, CenoteError):
        error.add_note(f"This happened at the stage {stage}.")
        return error
    if not isinstance(error, _OUTAGES):
        no_retries = {"dagster/retry_on_asset_or_op_failure": "false"}
        context.instance.add_run_tags(context.run.run_id, no_retries)
    name = context.partition_key
    advice = in_dagster(_message(deployment, name, error), name)
    return dg.Failure(f"Stopped at {stage}. {advice}", {"stage": stage}, allow_retries=False)


def _message(deployment: Deployment, name: str, error: Exception) -> Message:
    if isinstance(error, CenoteError) and _is_gone(deployment, name):
        return (*message_of(error), Remedy.RETIRE)
    return message_of(error)


def _is_gone(deployment: Deployment, name: str) -> bool:
    """Whether the lake has the organization, but it has neither a folder nor an entry any more."""
    project = deployment.project
    try:
        if name in project.names() or name not in organizations_in(project.lake):
            return False
        live = deployment.store(name).live()
    except (CenoteError, OSError):
        return False
    return not (live and live.folder and ("://" in live.folder or os.path.isdir(live.folder)))


def _checks_not_run(
    deployment: Deployment, context: Context, stage: str, names: set[str]
) -> Iterator[dg.AssetCheckResult]:
    """Dagster shows a check without a result in a failed run as failed, and has no "not run".

    So each keeps the result that it has for the last `validated_chunks`, or else only warns:
    a check that never ran must not look passed.
    """
    key, note = deployment.names.key("validated_chunks"), f"Not run: stopped at {stage}."
    earlier = {}
    if names and (last := last_materialization(context.instance, key, context.partition_key)):
        kind = dg.DagsterEventType.ASSET_CHECK_EVALUATION
        for entry in context.instance.all_logs(last.run_id, kind):
            result = entry.get_dagster_event().event_specific_data
            if isinstance(result, dg.AssetCheckEvaluation) and result.asset_key == key:
                earlier[result.check_name] = result
    for name in sorted(names):
        kept = earlier.get(name)
        meaning = "This is the result of the last run that checked." if kept else _NO_RESULT
        yield dg.AssetCheckResult(
            asset_key=key,
            check_name=name,
            passed=bool(kept and kept.passed),
            severity=kept.severity if kept else dg.AssetCheckSeverity.WARN,
            description=f"{note} {meaning}",
            metadata=kept.metadata if kept else None,
        )
