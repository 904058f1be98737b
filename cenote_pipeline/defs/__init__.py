"""The pipeline as Dagster definitions."""

from collections.abc import Sequence

import dagster as dg

from cenote_pipeline.defs.assets import build_assets
from cenote_pipeline.defs.names import Names
from cenote_pipeline.defs.schedules import build_schedule
from cenote_pipeline.defs.sensors import build_sensor
from cenote_pipeline.defs.sql_mirror import build_sql_mirror
from cenote_pipeline.errors import ConfigurationError
from cenote_pipeline.pipeline.run import Observer
from cenote_pipeline.project.discovery import PathLike, Project


def build_definitions(
    config: PathLike | None = None,
    *,
    lake: PathLike | None = None,
    sources: PathLike | None = None,
    key_prefix: str | Sequence[str] = (),
    cron: str | None = "0 2 * * *",
    timezone: str = "UTC",
    sensor: bool = True,
) -> dg.Definitions:
    """The assets, their checks, a job, the nightly schedule and the sensor.

    They bring no executor and no resources, so `Definitions.merge` adds them to any code location.
    `config` is a `cenote.yaml`. What is left out is found as the command line finds it.
    With `cron=None` there is no schedule.
    """
    project = Project.locate(lake, sources, config)
    prefix = key_prefix.split("/") if isinstance(key_prefix, str) else key_prefix
    try:
        return assemble(project, Names(tuple(filter(None, prefix))), cron, timezone, sensor)
    except dg.DagsterInvalidDefinitionError as error:
        raise ConfigurationError(f"Check key_prefix, cron and timezone. {error}") from None


def assemble(
    project: Project,
    names: Names = Names(),  # noqa: B008
    cron: str | None = "0 2 * * *",
    timezone: str = "UTC",
    sensor: bool = True,
    observer: Observer | None = None,
) -> dg.Definitions:
    observer = observer or Observer()
    assets = build_assets(project, names, observer) + build_sql_mirror(project, names, observer)
    job = dg.define_asset_job(
        names.of("job"),
        assets,
        description="Bring one organization's tables up to date.",
    )
    return dg.Definitions(
        assets=assets,
        jobs=[job],
        schedules=[build_schedule(project, names, cron, timezone)] if cron else [],
        sensors=[build_sensor(project, names)] if sensor else [],
    )
