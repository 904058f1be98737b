import dagster as dg
import polars as pl
import pytest

from cenote_pipeline import build_definitions
from cenote_pipeline.definitions import defs
from cenote_pipeline.defs.names import TRIGGER
from cenote_pipeline.document.model import hash_content
from cenote_pipeline.lake import draft, rows
from cenote_pipeline.pipeline.revisions.kept_texts import open_revision
from cenote_pipeline.pipeline.revisions.rollback import roll_back
from cenote_pipeline.pipeline.stages import candidate_chunks
from cenote_pipeline_tests.sites import Site, prose

ASSETS = [
    *("source_files", "extracted_documents", "typed_documents", "candidate_chunks"),
    *("validated_chunks", "chunks", "chunk_statistics"),
]


@pytest.fixture
def instance():
    with dg.instance_for_test() as instance:
        instance.add_dynamic_partitions("cenote_organizations", ["acme"])
        yield instance


@pytest.fixture
def site(site):
    site.write("a.md", prose("a"))
    site.run()
    site.write("b.md", prose("ZEBRA"))
    return site


def materialize(site, instance, only=None, trigger=None, **config):
    definitions = build_definitions(lake=site.lake, sources=site.source.parent)
    return definitions.resolve_job_def("cenote_job").execute_in_process(
        {"ops": {"cenote_pipeline": {"config": config}}},
        instance,
        "acme",
        raise_on_error=False,
        asset_selection=only and [dg.AssetKey(name) for name in only],
        tags={TRIGGER: trigger} if trigger else None,
    )


def made(result):
    return [event.asset_key.path[-1] for event in result.get_asset_materialization_events()]


def failed_checks(result):
    return {check.check_name for check in result.get_asset_check_evaluations() if not check.passed}


def test_the_definitions_load_and_describe_every_asset():
    dg.Definitions.validate_loadable(defs)
    specs = {spec.key.path[-1]: spec for spec in defs.resolve_all_asset_specs()}
    assert set(specs) == set(ASSETS)
    assert all(
        s.description and s.metadata["dagster/column_schema"].columns for s in specs.values()
    )


def test_a_run_materializes_every_asset_and_logs_no_text(site, instance):
    result = materialize(site, instance, chunk_size=60, chunk_overlap="10%")
    assert result.success and made(result) == ASSETS and not failed_checks(result)
    assert {check.partition for check in result.get_asset_check_evaluations()} == {"acme"}
    assert site.chunks()["token_count"].max() <= 60
    assert "ZEBRA" not in repr(instance.all_logs(result.run_id))


def _first(change, column):
    """Spoil each document's first candidate."""
    is_first = pl.col("chunk_number") == 0
    return lambda frame: frame.with_columns(
        pl.when(is_first).then(change).otherwise(column).alias(column)
    )


def _too_long(frame):
    frame = _first(pl.col("content") + " and so on" * 200, "content")(frame)
    return frame.with_columns(
        content_hash=pl.Series(map(hash_content, frame["content"]), dtype=pl.String)
    )


FAULTS = {
    "token_bounds": _too_long,  # Its own token_count stays small.
    "hashes_and_ids": _first(pl.lit("0" * 64), "content_hash"),
    "no_text_lost": lambda frame: frame.filter(pl.col("chunk_number") != 1),
}


@pytest.mark.parametrize("only", [None, ["chunks"]], ids=["all assets", "chunks alone"])
@pytest.mark.parametrize("check", [*FAULTS, "no_duplicates", "documents_kept"])
def test_a_blocking_check_leaves_the_live_table_as_it_was(site, instance, monkeypatch, check, only):
    if check == "no_duplicates":
        site.write("copy.md", prose("a"))
        find = draft.find_duplicates
        monkeypatch.setattr(draft, "find_duplicates", lambda *given: find(*given).clear())
    elif check == "documents_kept":
        (site.source / "a.md").unlink()
    else:
        frame = candidate_chunks._frame
        monkeypatch.setattr(candidate_chunks, "_frame", lambda rows: FAULTS[check](frame(rows)))
    before = site.table("chunks")
    result = materialize(site, instance, only)
    assert not result.success and "chunks" not in made(result)
    assert failed_checks(result) == (set() if only else {check})
    assert site.table("chunks").equals(before) and site.store.versions() == [1]
    assert site.table("statistics")["message"][-1].startswith(f"{check} failed")


def test_two_chunks_with_one_id_are_refused(site, instance, monkeypatch):
    monkeypatch.setattr(rows, "make_ids", lambda parents, _: parents)
    assert failed_checks(materialize(site, instance)) == {"hashes_and_ids"}


def test_a_failed_file_warns_and_the_rest_is_published(site, instance):
    site.write("broken.pdf", b"%PDF-1.7\nnothing")
    result = materialize(site, instance)
    assert result.success and failed_checks(result) == {"no_failed_files"}
    assert site.chunks("b.md").height == 3


@pytest.mark.parametrize("asset", ASSETS)
def test_only_the_chunks_asset_publishes(site, instance, asset):
    assert made(materialize(site, instance, [asset])) == [asset]
    assert site.store.live().version == (2 if asset == "chunks" else 1)


def test_the_night_repeats_the_days_settings_and_a_manual_run_sets_them_anew(site, instance):
    materialize(site, instance, chunk_size=60, keep_versions=1)
    site.write("c.md", prose("c"))
    materialize(site, instance, trigger="schedule")
    assert site.chunks("c.md")["token_count"].max() <= 60 and site.store.versions() == [3]
    materialize(site, instance)
    assert site.chunks("c.md")["token_count"].max() > 60


def tick(site, instance):
    definitions = build_definitions(lake=site.lake, sources=site.source.parent)
    schedule = definitions.resolve_schedule_def("cenote_nightly")
    assert schedule.default_status == dg.DefaultScheduleStatus.RUNNING
    with dg.build_schedule_context(
        instance, repository_def=definitions.get_repository_def()
    ) as context:
        return schedule.evaluate_tick(context)


def test_the_schedule_registers_and_runs_every_organization_that_has_a_usable_name(site, instance):
    for name in ("newcomer", "bad=name"):
        Site(site.home, name)
    assert [run.partition_key for run in tick(site, instance).run_requests] == ["acme", "newcomer"]


def test_after_a_rollback_the_night_skips_the_organization_and_says_why(site, instance):
    site.run()
    with open_revision(site.project, "acme") as run:
        roll_back(run, 1)
    assert "It was rolled back" in tick(site, instance).skip_message
    assert made(materialize(site, instance, trigger="schedule")) == []  # It was queued before.
    materialize(site, instance)
    assert len(tick(site, instance).run_requests) == 1
