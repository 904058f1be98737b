"""Telling Dagster of versions that its runs did not make: rollbacks, purges and stored texts."""

import time
from collections.abc import Iterable
from functools import cache

import dagster as dg

from cenote_pipeline.defs.deployment import Deployment
from cenote_pipeline.defs.metadata import (
    last_materialization,
    report_entry,
    version_event,
    version_tag,
)
from cenote_pipeline.defs.statistics import all_troubles, dashboard_event
from cenote_pipeline.lake.attempts import last_attempt
from cenote_pipeline.lake.store import organizations_in


class Announcer:
    """It remembers what it has compared, so that a tick without news asks Dagster nothing."""

    def __init__(self, deployment: Deployment) -> None:
        self._deployment = deployment
        self._compared: dict[str, object] = {}

    def announce(
        self, instance: dg.DagsterInstance, names: Iterable[str], deadline: float = float("inf")
    ) -> None:
        """Report `chunks` and the dashboard where Dagster's last ones are out of date."""
        deployment, troubles = self._deployment, cache(lambda: all_troubles(self._deployment))
        in_lake = set(organizations_in(deployment.project.lake))
        for name in filter(in_lake.__contains__, names):
            if time.monotonic() > deadline:
                return
            store = deployment.store(name)
            seen = version_tag(store.live()), last_attempt(store).last
            if self._compared.get(name) == seen:
                continue
            chunks, dashboard = (
                self._last(instance, a, name) for a in ("chunks", "chunk_statistics")
            )
            # The lake is read after Dagster's records, so that it is never the older of the two.
            if store.storage.is_leased():
                continue
            live = store.live()
            if live and not _has_tags(chunks, version_tag(live)):
                instance.report_runless_asset_event(version_event(deployment, name, live))
            is_current = _has_tags(dashboard, version_tag(live)) and self._links(dashboard, name)
            if (live or dashboard) and not is_current:
                event = dashboard_event(deployment, name, troubles=troubles())
                instance.report_runless_asset_event(event)
            self._compared[name] = seen

    def _last(
        self, instance: dg.DagsterInstance, asset: str, name: str
    ) -> dg.AssetMaterialization | None:
        record = last_materialization(instance, self._deployment.names.key(asset), name)
        return record.asset_materialization if record else None

    def _links(self, dashboard: dg.AssetMaterialization | None, name: str) -> bool:
        """One that `cenote-pipeline run` made does not know where `ui` serves the report."""
        if not self._deployment.report_url or dashboard is None:
            return True
        return report_entry(self._deployment, name).items() <= dashboard.metadata.items()


def _has_tags(event: dg.AssetMaterialization | None, tags: dict[str, str]) -> bool:
    return event is not None and tags.items() <= (event.tags or {}).items()
