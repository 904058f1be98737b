"""One organization's figures, as Dagster and the report show them. No text column is read."""

from typing import Any

import polars as pl

from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.schemas import QUALITY
from cenote_pipeline.lake.statistics import describe_version, read_runs
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.reporting.concerns import most_in_need

SHARES = {name: measure.title for name, measure in QUALITY.items()}
_BARS = 20


def gather_figures(
    store: OrganizationStore, live: Manifest | None, runs_shown: int
) -> dict[str, Any]:
    """The live version's figures, and the last runs, oldest first.

    The figures come from the tables and not from the last run's row, since a rollback or a purge
    makes a version without a run.
    """
    totals, runs = describe_version(store, live), read_runs(store)
    return {
        "organization": totals.pop("organization_id"),
        **totals,
        "published_at": live.created_at if live else None,
        "tokens_to_embed": _tokens_to_embed(live, runs),
        "shares": {name: totals[name] / max(1, totals["chunks"]) for name in SHARES},
        "histogram": size_histogram(store, live),
        "needs_a_look": most_in_need(store.scan(live, "documents")),
        "run_count": runs.height,
        "average_duration_ms": runs["duration_ms"].mean(),
        "runs": runs.tail(runs_shown).to_dicts(),
        "history": _history(store, runs, runs_shown),
    }


def _history(store: OrganizationStore, runs: pl.DataFrame, count: int) -> list[dict[str, Any]]:
    """The last runs, newest first, and among them the kept versions that no run made."""
    rows = runs.tail(count).to_dicts()
    of_runs = set(runs.filter(outcome="published")["version"])
    others = [store.manifest(n) for n in store.versions()[-count:] if n not in of_runs]
    rows += [
        dict.fromkeys(runs.columns)
        | {
            "started_at": made.created_at,
            "outcome": made.made_by,
            "message": made.restored_version and f"To version {made.restored_version}.",
            "version": made.version,
            "chunks": made.chunks,
            **made.changes.as_columns(),
        }
        for made in others
        if made.made_by != "run"
    ]
    return sorted(rows, key=lambda row: row["started_at"], reverse=True)[:count]


def _tokens_to_embed(live: Manifest | None, runs: pl.DataFrame) -> int:
    """Those of the last run, or of a rollback since."""
    if live is None:
        return 0
    of_live = runs.filter(version=live.version)["tokens_to_embed"]
    return int(of_live[-1]) if of_live.len() else live.changes.tokens_to_embed


def size_histogram(store: OrganizationStore, live: Manifest | None) -> list[dict[str, int]]:
    """Chunks by tokens, in bars of equal width from 1 to the chunk size. Both ends count."""
    if live is None:
        return []
    size = live.settings["chunk_size"]
    width = -(-size // _BARS)
    bars = store.scan(live, "chunks").group_by((pl.col("token_count") - 1).clip(0) // width)
    counts = dict(bars.len().collect().rows())
    return [
        {"from": start + 1, "to": min(start + width, size), "chunks": counts.get(bar, 0)}
        for bar, start in enumerate(range(0, size, width))
    ]
