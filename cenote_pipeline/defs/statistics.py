"""What the UI shows on `chunk_statistics`: counts and paths, never a document's text."""

from typing import Any

import dagster as dg

from cenote_pipeline.defs.deployment import Deployment
from cenote_pipeline.defs.metadata import report_entry, text_table, version_tag
from cenote_pipeline.errors import CenoteError, Message, in_dagster, message_of
from cenote_pipeline.reporting.dashboard import dashboard, refusal
from cenote_pipeline.reporting.figures import gather_figures
from cenote_pipeline.reporting.troubles import (
    GRAVE,
    Trouble,
    every_organization,
    troubles_by_organization,
    troubles_of,
)

_RUNS_SHOWN = 10
_OF_THE_RUN = ("extraction_ms", "chunking_ms", "validation_ms", "duration_ms")

Troubles = dict[str, list[Trouble]]


def all_troubles(deployment: Deployment) -> Troubles:
    known = {} if deployment.troubles is None else deployment.troubles
    new = [name for name in every_organization(deployment.project) if name not in known]
    known |= troubles_by_organization(deployment.project, new)
    return known


def statistics_metadata(
    deployment: Deployment, name: str, troubles: Troubles | None = None
) -> dict[str, Any]:
    """A page to read, and each figure as a number for alerts and for Dagster's API."""
    store, troubles = deployment.store(name), troubles or all_troubles(deployment)
    # On object storage, only the thread that holds the lease sees this run's row yet.
    troubles[name] = troubles_of(store)
    figures = gather_figures(store, store.live(), _RUNS_SHOWN)
    timings = {key: run[key] for run in figures["runs"][-1:] for key in _OF_THE_RUN}
    shares = {f"{key}_share": round(share, 4) for key, share in figures["shares"].items()}
    numbers = {
        key: round(value, 1) if key not in shares else value
        for key, value in (figures | shares | timings).items()
        if isinstance(value, int | float)
    }
    leading = [in_dagster(t.message, name) for t in troubles[name] if not t.is_about_files]
    page = dashboard(figures, leading, deployment.report)
    return _pages(deployment, name, page, troubles) | numbers


def dashboard_event(
    deployment: Deployment,
    name: str,
    error: Message = (),
    troubles: Troubles | None = None,
) -> dg.AssetMaterialization:
    """The dashboard where no run materializes it. `error` is one that the lake has no record of."""
    troubles, live = troubles or all_troubles(deployment), None
    if not error:
        try:
            live = deployment.store(name).live()
            metadata = statistics_metadata(deployment, name, troubles)
        except CenoteError as damage:
            error = message_of(damage)
    if error:
        troubles[name] = [Trouble(GRAVE, error)]
        metadata = _pages(deployment, name, refusal(name, in_dagster(error, name)), troubles)
    key = deployment.names.key("chunk_statistics")
    return dg.AssetMaterialization(key, None, metadata, name, version_tag(live))


def _pages(deployment: Deployment, name: str, page: str, troubles: Troubles) -> dict[str, Any]:
    """Dagster's overview shows the organization that ran last, so each one lists them all."""
    rows = [
        (other, " ".join(in_dagster(trouble.message, other) for trouble in found))
        for other, found in troubles.items()
        if found
    ]
    return {
        "dashboard": dg.MetadataValue.md(page),
        **report_entry(deployment, name),
        "needs a look": text_table(["organization", "why"], rows) if rows else "No organization.",
        "organizations_in_trouble": len(rows),
    }
