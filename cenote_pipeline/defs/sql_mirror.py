"""The asset after `chunks` that brings the SQL database up to date."""

from dataclasses import asdict

import dagster as dg

from cenote_pipeline.defs.home import working_folder
from cenote_pipeline.defs.names import Names
from cenote_pipeline.errors import CenoteError, ConfigurationError
from cenote_pipeline.lake.sql import URL_VARIABLE, configured_url, sync_if_configured
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.pipeline.run import Observer
from cenote_pipeline.project.discovery import Project


def build_sql_mirror(
    project: Project, names: Names, observer: Observer
) -> list[dg.AssetsDefinition]:
    """No asset without a URL. The URL is no run config, which Dagster would store and show."""

    @dg.asset(
        key=names.key("sql_mirror"),
        deps=[names.key("chunks")],
        description=f"The live version, in the database that {URL_VARIABLE} names.",
        group_name=names.of("pipeline"),
        kinds={"sql"},
        partitions_def=names.partitions,
    )
    def sql_mirror(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        try:
            with working_folder():
                synced = sync_if_configured(OrganizationStore(project.lake, context.partition_key))
            if synced is None:
                raise ConfigurationError(f"{URL_VARIABLE} is not set where this run executes.")
        except CenoteError as error:
            observer.failed(error)
            raise dg.Failure(str(error)) from None
        except BaseException as error:
            observer.failed(error)
            raise
        return dg.MaterializeResult(metadata=asdict(synced))

    return [sql_mirror] if configured_url() else []
