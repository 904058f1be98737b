"""What the UI shows on `chunk_statistics`: counts and paths, never a document's text."""

from typing import Any

import dagster as dg

from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.reporting.dashboard import dashboard
from cenote_pipeline.reporting.figures import gather_figures

_RUNS_SHOWN = 10
_OF_THE_RUN = ("extraction_ms", "chunking_ms", "validation_ms", "duration_ms")


def statistics_metadata(store: OrganizationStore) -> dict[str, Any]:
    """A page to read, and each figure as a number for alerts and for Dagster's API."""
    figures = gather_figures(store, store.live(), _RUNS_SHOWN)
    timings = {key: run[key] for run in figures["runs"][-1:] for key in _OF_THE_RUN}
    shares = {f"{key}_share": round(share, 4) for key, share in figures["shares"].items()}
    numbers = {
        key: round(value, 1) if key not in shares else value
        for key, value in (figures | shares | timings).items()
        if isinstance(value, int | float)
    }
    return {"dashboard": dg.MetadataValue.md(dashboard(figures)), **numbers}
