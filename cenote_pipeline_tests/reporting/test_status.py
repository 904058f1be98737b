import shutil

from cenote_pipeline.lake.consumers import acknowledge, offer
from cenote_pipeline.pipeline.run import Request, open_run
from cenote_pipeline.pipeline.sequence import STAGES, run_stages
from cenote_pipeline.project.discovery import Project
from cenote_pipeline.reporting.status import describe_status
from cenote_pipeline_tests.sites import prose


def status_of(site):
    return describe_status(site.project, site.organization)


def stages_of(site):
    return {stage: count for stage, count in status_of(site)["documents_by_stage"].items() if count}


def test_documents_move_through_the_stages_while_a_run_holds_the_lock(site):
    site.write("old.md", prose(1))
    site.write("edited.md", prose(2))
    site.run()
    site.write("edited.md", prose(3))
    site.write("new.md", prose(4))
    with open_run(site.project, site.organization, Request({"workers": 1})) as run:
        seen = {STAGES[type(outcome)]: stages_of(site) for outcome in run_stages(run)}
    assert seen["source_files"] == {"uploaded": 2, "ready": 1}
    assert seen["extracted_documents"] == {"extracted": 2, "ready": 1}
    assert seen["candidate_chunks"] == seen["validated_chunks"] == {"chunking": 2, "ready": 1}
    assert seen["chunks"] == {"ready": 3}


def test_before_any_run_files_are_uploaded_and_nothing_is_written(site):
    site.write("a.md", prose(1))
    site.write(".hidden.md", prose(2))
    assert stages_of(site) == {"uploaded": 1, "skipped": 1}
    assert status_of(site)["last_run"] is None
    assert not site.lake.exists()


def test_a_first_run_of_an_unknown_folder_shows_what_it_has_read(site):
    site.write("a.md", prose(1))
    elsewhere = Project(site.lake, site.home / "nowhere")
    with open_run(site.project, site.organization, Request({"workers": 1})) as run:
        stages = run_stages(run)
        next(stages), next(stages)
        status = describe_status(elsewhere, site.organization)
    assert status["documents_by_stage"]["extracted"] == 1
    assert "cannot be listed" in status["error"]


def test_a_touched_file_stays_ready_and_a_deleted_one_is_gone(site):
    site.write("a.md", prose(1))
    deleted = site.write("b.md", prose(2))
    site.run()
    site.write("a.md", prose(1))
    deleted.unlink()
    assert (stages_of(site), status_of(site)["documents_gone"]) == ({"ready": 1}, 1)


def test_a_document_is_embedding_until_every_consumer_has_acknowledged_it(site):
    def catch_up(consumer):
        offer(site.store, consumer)
        acknowledge(site.store, consumer, site.store.live().version)

    site.write("a.md", prose(1))
    site.run()
    offer(site.store, "slow")
    assert stages_of(site) == {"embedding": 1}
    catch_up("slow")
    site.write("b.md", prose(2))
    site.run()
    catch_up("quick")
    assert stages_of(site) == {"embedding": 1, "ready": 1}
    catch_up("slow")
    assert stages_of(site) == {"ready": 2}


def test_a_failed_file_has_a_cause_and_a_remedy_until_it_is_replaced(site):
    site.write("bad.pdf", "%PDF-1.4 cut")
    site.write("big.txt", "word " * 300_000)
    site.run(max_file_mb=1)
    damaged, large = status_of(site)["failed"]
    assert (damaged["source_path"], damaged["error_code"]) == ("bad.pdf", "corrupt")
    assert damaged["error_message"] == site.document("bad.pdf")["error_message"]
    assert "again" in damaged["remedy"]
    assert large["remedy"].startswith("Raise max_file_mb")
    site.write("big.txt", "It is small now.")
    assert stages_of(site) == {"uploaded": 1, "failed": 1}


def test_an_unpublished_failure_that_the_next_run_would_retry_is_no_failure(site):
    site.write("deep.html", "<blockquote>" * 9 + "Far down.")
    with open_run(site.project, site.organization, Request({"workers": 1, "max_depth": 3})) as run:
        stages = run_stages(run)
        next(stages), next(stages)
    assert stages_of(site) == {"uploaded": 1}
    site.configure(settings={"max_depth": 3})
    assert stages_of(site) == {"failed": 1}


def test_a_source_that_has_gone_leaves_the_live_version_to_count(site):
    site.write("a.md", prose(1))
    site.run()
    shutil.rmtree(site.source)
    assert stages_of(site) == {"ready": 1}
    assert "cannot be listed" in status_of(site)["error"]


def test_the_last_runs_config_file_applies_from_any_folder(site):
    site.write("a.md", prose(1))
    site.write("draft.md", prose(2))
    site.configure(exclude=["draft.md"])
    site.run()
    status = describe_status(Project(site.lake, site.home / "raw"), site.organization)
    assert sum(status["documents_by_stage"].values()) == status["documents_by_stage"]["ready"] == 1
