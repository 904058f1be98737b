"""The assets. They are one Dagster step, so that they share one lock and one set of workers."""

from collections.abc import Iterator
from itertools import islice

import dagster as dg

from cenote_pipeline.defs.home import working_folder
from cenote_pipeline.defs.metadata import check_results, stage_metadata
from cenote_pipeline.defs.names import OUTAGE, TRIGGER, Names
from cenote_pipeline.defs.specs import asset_specs, check_specs, launchpad_fields
from cenote_pipeline.defs.statistics import statistics_metadata
from cenote_pipeline.errors import CenoteError, OutageError
from cenote_pipeline.lake.manifest import PAUSES
from cenote_pipeline.lake.retention import drop_versions
from cenote_pipeline.pipeline.recording import recorded
from cenote_pipeline.pipeline.run import Observer, Request, Run, open_run
from cenote_pipeline.pipeline.sequence import STAGES, Outcome, run_stages
from cenote_pipeline.pipeline.stages.validated_chunks import Verdict
from cenote_pipeline.project.discovery import Project
from cenote_pipeline.settings import SETTINGS

Results = Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]


def build_assets(project: Project, names: Names, observer: Observer) -> list[dg.AssetsDefinition]:
    @dg.multi_asset(
        name=names.of("pipeline"),
        specs=asset_specs(names),
        check_specs=check_specs(names),
        config_schema=launchpad_fields(),
        can_subset=True,
    )
    def pipeline(context: dg.AssetExecutionContext):  # type: ignore[no-untyped-def]
        try:
            with (
                working_folder(),
                open_run(project, context.partition_key, _request(context), observer) as run,
            ):
                yield from _materialize(context, names, run)
        except CenoteError as error:
            observer.failed(error)
            if isinstance(error, OutageError):
                context.instance.add_run_tags(context.run.run_id, {OUTAGE: "true"})
            raise dg.Failure(str(error), allow_retries=False) from None
        except BaseException as error:
            observer.failed(error)
            raise

    return [pipeline]


def _request(context: dg.AssetExecutionContext) -> Request:
    config = context.op_execution_context.op_config
    overrides = {name: config[name] for name in SETTINGS if config.get(name) not in ("", None)}
    return Request(
        overrides=None if TRIGGER in context.run.tags and not overrides else overrides,
        allow_deletes=config["allow_deletes"],
        rebuild=config["rebuild"],
        run_id=context.run.run_id,
    )


def _materialize(context: dg.AssetExecutionContext, names: Names, run: Run) -> Results:
    """Run the stages up to the last one that is selected, and report on those selected."""
    trigger, live = context.run.tags.get(TRIGGER), run.baseline.manifest
    if trigger and live and live.paused:
        context.log.info(f"{run.organization.name} is skipped. {PAUSES[live.paused]}")
        return
    selected = {key.path[-1] for key in context.selected_asset_keys}
    checks = {key.name for key in context.selected_asset_check_keys}
    needed = selected | ({"validated_chunks"} if checks else set())
    count = max((n for n, stage in enumerate(STAGES.values(), 1) if stage in needed), default=0)
    outcomes: Iterator[Outcome] = islice(run_stages(run), count)
    for outcome in recorded(run, outcomes) if "chunks" in selected else outcomes:
        if (stage := STAGES[type(outcome)]) in selected:
            metadata = stage_metadata(run, outcome)
            yield dg.MaterializeResult(asset_key=names.key(stage), metadata=metadata)
        if isinstance(outcome, Verdict):
            yield from check_results(names.key(stage), outcome, checks)
    if trigger == "schedule":
        drop_versions(run.store, run.settings.keep_versions)
    if "chunk_statistics" in selected:
        metadata = statistics_metadata(run.store)
        yield dg.MaterializeResult(asset_key=names.key("chunk_statistics"), metadata=metadata)
