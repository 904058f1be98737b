"""The asset after `chunks` that brings the SQL database up to date."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import dagster as dg

from cenote_pipeline.defs.deployment import Deployment
from cenote_pipeline.defs.failures import failure_of, retry_after_outage
from cenote_pipeline.defs.home import working_folder
from cenote_pipeline.defs.metadata import data_version
from cenote_pipeline.defs.statistics import dashboard_event
from cenote_pipeline.errors import ConfigurationError, Message, message_of
from cenote_pipeline.lake.attempts import amend_attempt, last_attempt
from cenote_pipeline.lake.sql import URL_VARIABLE, configured_url, sync_if_configured
from cenote_pipeline.pipeline.quiet_nights import mirror_state
from cenote_pipeline.reporting.webhook import report_troubles


def build_sql_mirror(
    deployment: Deployment, pool: str | None, op_tags: Mapping[str, Any] | None
) -> list[dg.AssetsDefinition]:
    """No asset without a URL. The URL is no run config, which Dagster would store and show."""
    names = deployment.names

    @dg.asset(
        key=names.key("sql_mirror"),
        deps=[names.key("chunks")],
        description=f"The live version, in the database that {URL_VARIABLE} names.",
        group_name=names.of("pipeline"),
        kinds={"sql"},
        partitions_def=names.partitions,
        pool=pool,
        op_tags=op_tags,
    )
    def sql_mirror(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        try:
            return _sync(deployment, context)
        except dg.RetryRequested:
            raise
        except Exception as error:
            raise failure_of(deployment, context, error, "sql_mirror") from None
        except BaseException as error:
            deployment.observer.failed(error)
            raise

    return [sql_mirror] if configured_url() else []


def _sync(deployment: Deployment, context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
    store = deployment.store(context.partition_key)
    try:
        with working_folder():
            if (synced := sync_if_configured(store)) is None:
                raise ConfigurationError(f"{URL_VARIABLE} is not set where this run executes.")
    except Exception as error:
        retry_after_outage(deployment, context, error)
        _note(deployment, context, ("The SQL mirror is behind.", *message_of(error)))
        raise
    amend_attempt(store, mirrored=mirror_state(synced.version))
    _note(deployment, context, None)
    return dg.MaterializeResult(metadata=asdict(synced), data_version=data_version(store.live()))


def _note(deployment: Deployment, context: dg.AssetExecutionContext, error: Message | None) -> None:
    store = deployment.store(context.partition_key)
    if error or last_attempt(store).mirror_error:
        amend_attempt(store, mirror_error=error)
        report_troubles(store, deployment.warning(context.log))
        context.instance.report_runless_asset_event(dashboard_event(deployment, store.organization))
