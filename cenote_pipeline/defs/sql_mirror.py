"""The asset after `chunks` that brings the SQL database up to date."""

from dataclasses import asdict

import dagster as dg

from cenote_pipeline.defs.deployment import Deployment
from cenote_pipeline.defs.failures import Events, Step
from cenote_pipeline.defs.metadata import data_version
from cenote_pipeline.defs.statistics import dashboard_event
from cenote_pipeline.errors import ConfigurationError, Message, message_of
from cenote_pipeline.lake.attempts import amend_attempt, last_attempt
from cenote_pipeline.lake.sql import URL_VARIABLE, sync_if_configured
from cenote_pipeline.pipeline.recording import mirror_state
from cenote_pipeline.reporting.webhook import report_troubles


def build_sql_mirror(deployment: Deployment) -> dg.AssetsDefinition:
    """The URL is no run config, which Dagster would store and show."""
    names = deployment.names

    @dg.asset(
        key=names.key("sql_mirror"),
        deps=[names.key("chunks")],
        description=f"The live version, in the database that {URL_VARIABLE} names.",
        group_name=names.of("pipeline"),
        kinds={"sql"},
        partitions_def=names.partitions,
        pool=deployment.pool,
        op_tags=deployment.op_tags,
    )
    def sql_mirror(context: dg.AssetExecutionContext):  # type: ignore[no-untyped-def]
        yield from _Mirror(deployment, context).events()

    return sql_mirror


class _Mirror(Step):
    stage = "sql_mirror"

    def work(self) -> Events:
        store = self.deployment.store(self.name)
        if (synced := sync_if_configured(store)) is None:
            raise ConfigurationError(f"{URL_VARIABLE} is not set where this run executes.")
        amend_attempt(store, mirrored=mirror_state(synced.version))
        if last_attempt(store).mirror_fault:
            yield self._report(())
        yield dg.MaterializeResult(metadata=asdict(synced), data_version=data_version(store.live()))

    def aftermath(self, error: Exception) -> Events:
        yield self._report(("The SQL mirror is behind.", *message_of(error)))

    def _report(self, fault: Message) -> dg.AssetMaterialization:
        amend_attempt(store := self.deployment.store(self.name), mirror_fault=fault)
        report_troubles(store, self.warn)
        return dashboard_event(self.deployment, self.name)
