import dagster as dg
import pytest

from cenote_pipeline.defs import assemble, home
from cenote_pipeline.defs.names import Names
from cenote_pipeline.defs.partitions import survey


def test_a_killed_run_gives_up_its_place_in_the_queue_and_a_live_one_does_not(site, monkeypatch):
    def status():
        survey(site.project, Names(), instance)
        return instance.get_run_by_id(run.run_id).status

    job = assemble(site.project).resolve_job_def("cenote_job")
    with home.open_instance(site.lake) as instance:
        instance.add_dynamic_partitions("cenote_organizations", ["acme"])
        run = instance.create_run_for_job(job, tags={"dagster/partition": "acme"})
        instance.report_dagster_event(dg.DagsterEvent("PIPELINE_START", job.name), run.run_id)
        assert status() == dg.DagsterRunStatus.STARTED  # It may be about to take the lock.
        monkeypatch.setattr(home, "STARTING_SECONDS", -1)
        with site.store.lock():
            assert status() == dg.DagsterRunStatus.STARTED
        assert status() == dg.DagsterRunStatus.FAILURE


@pytest.mark.parametrize("folder", ["Clients [2026]", "Shared%20Documents", "what?"])
def test_a_lake_at_any_path_holds_its_records_with_telemetry_off(tmp_path, monkeypatch, folder):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for _ in range(2):
        with home.open_instance(tmp_path / folder) as instance:
            assert not instance.telemetry_enabled and instance.get_runs() == []
    assert (tmp_path / folder / "_state/dagster/history/runs.db").exists()


def test_a_dagster_home_that_does_not_exist_is_made_with_telemetry_off(site, monkeypatch):
    monkeypatch.setenv("DAGSTER_HOME", str(site.home / "new" / "home"))
    with home.open_instance(site.lake) as instance:
        assert not instance.telemetry_enabled
