"""`cenote-pipeline ui` in Chromium. The tests share one UI, and each has its own organization.

A run that the UI launches takes seconds, so one whose outcome alone matters runs in this process.
"""

import re
import shutil
from contextlib import suppress

import dagster as dg
import psutil
import pytest
from playwright.sync_api import expect

from cenote_pipeline.lake.attempts import last_attempt
from cenote_pipeline.pipeline.revisions.kept_texts import open_revision
from cenote_pipeline.pipeline.revisions.rollback import roll_back
from cenote_pipeline_tests.browser import open_page
from cenote_pipeline_tests.chat import chat_server
from cenote_pipeline_tests.cli.dagster_ui import PATIENCE_SECONDS, DagsterUI, serving
from cenote_pipeline_tests.defs.runs import latest, materialize, tick
from cenote_pipeline_tests.servers import running, wait_until
from cenote_pipeline_tests.sites import COMMAND, Site, prose

pytestmark = [
    pytest.mark.xdist_group("ui"),
    # A run in this process finds Playwright's event loop running, and cannot close its own.
    pytest.mark.filterwarnings("ignore:coroutine .*shutdown_asyncgens"),
]
ORGANIZATIONS = ("plain", "sized", "paused", "sidecar", "emptied", "cut", "2024", "killed", "late")
HANGING_STEP = "import time\n__version__ = 1\ndef step(document):\n    time.sleep(3600)"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """All have been run, so that the sensor has nothing to run."""
    home = tmp_path_factory.mktemp("ui")
    for name in ORGANIZATIONS:
        (site := Site(home, name)).write("a.md", prose(name))
        site.run()
    for name in ("lost+found", "Sales #2"):
        Site(home, name)
    (home / ".env").write_text(f"CENOTE_LAKE={home / 'another'}")
    return home


@pytest.fixture(scope="module")
def chat():
    with chat_server() as server:
        yield server


@pytest.fixture(scope="module")
def ui(home, chat):
    """With a `DAGSTER_HOME` of the user's own, in which a run was killed."""
    site, own = Site(home, "killed"), home / "own-home"
    environment = site.environment | {"DAGSTER_HOME": str(own)}
    (home / "hanging.py").write_text(HANGING_STEP)
    site.configure(plugins={"steps": ["hanging:step"]})
    with running([COMMAND, "run", "--organization", "killed"], home, **environment):
        wait_until(lambda: last_attempt(site.store).running, PATIENCE_SECONDS)
    (home / "cenote.yaml").unlink()
    environment |= {"CENOTE_SQL_URL": "sqlite:///mirror.db", "CENOTE_WEBHOOK_URL": chat.url}
    with (
        (home / "terminal.txt").open("w") as terminal,
        serving([COMMAND, "ui"], cwd=home, env=environment, stderr=terminal) as process,
        dg.DagsterInstance.from_config(str(own)) as instance,
        open_page() as page,
    ):
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        expect.set_options(timeout=PATIENCE_SECONDS * 1000)
        page.goto(printed_address(home))
        ui = DagsterUI(process, instance, page)
        wait_until(lambda: any("Sales #2" in m for m in chat.messages), PATIENCE_SECONDS)
        # The sensor has ticked. It is turned off, or it would run whatever a test changes.
        switches = ui.open("/automation").locator("label:has(input[type=checkbox]:checked)")
        expect(switches).to_have_count(2)
        switches.first.click()
        wait_until(lambda: not all(s.is_running for s in instance.all_instigator_state()))
        yield ui


def printed_address(home):
    return re.search(r"the report at (\S+)", (home / "terminal.txt").read_text())[1]


def test_an_asset_leads_to_a_chunk(ui, home):
    (report := ui.open("/assets/chunks")).get_by_role("link", name="Open the report").click()
    for link in ("plain", "Documents", "a.md"):
        report.get_by_role("link", name=link, exact=True).click()
    chunks = Site(home, "plain").chunks()["content"]
    expect(report.locator(".piece .text")).to_have_text(chunks.to_list())
    report.reload()
    expect(report.locator(".piece")).to_have_count(len(chunks))
    report.go_back()
    expect(report.locator("h1")).to_have_text("Documents")


def test_a_setting_outlives_an_untouched_launchpad_and_a_backfill_which_keeps_a_pause(ui, home):
    sized, paused = Site(home, "sized"), Site(home, "paused")
    assert ui.launch("sized", chunk_size=200).is_success and ui.launch("sized").is_success
    assert (sized.store.live().version, sized.store.live().settings["chunk_size"]) == (2, 200)
    assert (home / "mirror.db").exists() and not (home / "another").exists()
    paused.run(chunk_size=50)
    with open_revision(paused.project, "paused") as revision:
        roll_back(revision, 1)
    runs = ui.materialize("sized", "paused")
    assert all(run.is_success and "dagster/backfill" in run.tags for run in runs)
    assert sized.store.live().version == 2 and paused.store.live().paused == "rollback"


def test_a_malformed_sidecar_names_its_stage_and_fails_no_check(ui, home):
    materialize(site := Site(home, "sidecar"), ui.instance)
    site.write("_meta.yaml", "acl: [")
    run = materialize(site, ui.instance)
    expect(ui.error_of(run)).to_contain_text("Stopped at source_files. _meta.yaml")
    page = ui.open("/assets/validated_chunks?view=checks&checkDetail=no_text_lost")
    expect(page.get_by_text("Not run: stopped at source_files.")).to_be_visible()
    expect(page.get_by_text("Passed", exact=True).first).to_be_visible()


def test_a_refusal_leads_the_dashboard_and_its_advice_works_in_the_launchpad(ui, home):
    ((site := Site(home, "emptied")).source / "a.md").unlink()
    run = materialize(site, ui.instance)
    expect(ui.error_of(run)).to_contain_text("allow_deletes: true in the Launchpad")
    expect(ui.dashboard("emptied").locator("h3 + blockquote")).to_contain_text("was refused")
    assert ui.launch("emptied", allow_deletes="true").is_success and site.chunks().is_empty()


def test_chunks_alone_brings_a_failed_file_to_the_dashboard_and_to_every_overview(ui, home):
    Site(home, "cut").write("cut.pdf", "%PDF-1.4 cut")
    ui.materialize("cut", asset="chunks")
    dashboard = ui.dashboard("cut")
    expect(dashboard.locator("h3")).to_contain_text("version 2")
    expect(dashboard.locator("li")).to_contain_text("cut short. Download or export it again.")
    dashboard.get_by_role("link", name="cut.pdf").click()
    expect((report := ui.page).locator("h1")).to_have_text("cut.pdf")
    report.get_by_label("Organization").select_option("All organizations")
    expect(report.locator("tr", has_text="cut.pdf (corrupt)")).to_be_visible()
    materialize(Site(home, "plain"), ui.instance, ["chunk_statistics"])
    expect(ui.open("/assets/chunk_statistics").get_by_text("cut.pdf (corrupt)")).to_be_attached()


def test_execute_all_checks_each_organization_that_it_can_and_publishes_nothing(ui, home):
    (site := Site(home, "cut")).write("torn.pdf", "%PDF-1.4 torn")
    Site(home, "sidecar").write("_meta.yaml", "acl: [")
    versions, run = site.store.versions(), ui.execute_all_checks()
    assert site.store.versions() == versions
    page = ui.open(f"/runs/{run.run_id}?logs=type%3ASTEP_FAILURE")
    expect(page.get_by_text("sidecar was not checked. _meta.yaml").first).to_be_visible()
    page = ui.open("/assets/validated_chunks?view=checks&checkDetail=no_failed_files")
    expect(page.get_by_text("torn.pdf")).to_be_visible()
    expect(page.get_by_text("Failed", exact=True)).to_have_count(2)  # In the list, and opened.


def test_a_size_for_an_asset_before_chunks_is_said_to_be_a_trial(ui, home):
    materialize(site := Site(home, "plain"), ui.instance)
    run = ui.launch("plain", "candidate_chunks", chunk_size=90)
    assert run.is_success and site.store.live().version == 1
    for path in (f"/runs/{run.run_id}", "/assets/candidate_chunks"):
        expect(ui.open(path).get_by_text("This run is a trial").first).to_be_visible()


def test_a_typo_leaves_nothing_and_an_organization_is_retired_and_brought_back(ui, home):
    run = materialize(site := Site(home, "2024"), ui.instance, ["chunks"], partition="typo")
    expect(ui.error_of(run)).to_contain_text("There is no organization typo")
    ui.instance.delete_dynamic_partition("cenote_organizations", "typo")
    shutil.rmtree(site.source)
    run = materialize(site, ui.instance)
    expect(ui.error_of(run)).to_contain_text("retire: 2024 in the Launchpad")
    assert ui.launch("2024", retire=2024).is_success and site.store.live().purged
    site.write("a.md", prose("back"))
    tick(site, ui.instance)
    assert not {"2024", "typo"} & set(ui.partitions) and not list(site.lake.rglob("*typo*"))
    ui.add_partition("2024")
    tick(site, ui.instance)
    assert "2024" in ui.partitions
    assert ui.materialize("2024")[0].is_success and site.chunks().height == 3


def test_a_misnamed_folder_is_reported_and_stays_out_of_a_backfill_of_all(ui, chat):
    *_, run = ui.runs_of(None)
    expect(ui.error_of(run)).to_contain_text("Rename its folder")
    expect(ui.open("/assets/chunk_statistics").get_by_text("'Sales #2' cannot")).to_be_attached()
    assert "Sales #2" not in ui.partitions
    for name in set(ORGANIZATIONS) - {"plain", "late"}:  # Each would take a run.
        ui.instance.delete_dynamic_partition("cenote_organizations", name)
    assert [run.is_success for run in ui.materialize()] == [True, True]
    page = ui.open("/assets/validated_chunks?view=checks")
    expect(page.get_by_text("Succeeded", exact=True)).to_have_count(8)
    ui.instance.add_dynamic_partitions("cenote_organizations", ORGANIZATIONS)
    assert not latest(ui.instance, "chunk_statistics", "Sales #2")
    assert sum("Sales #2" in message for message in chat.messages) == 1


def test_a_run_that_is_terminated_is_sent_to_the_webhook(ui, home, chat):
    (site := Site(home, "plain")).configure(plugins={"steps": ["hanging:step"]})
    ui.start("plain")
    ui.terminate(wait_until(lambda: last_attempt(site.store).running, PATIENCE_SECONDS))
    wait_until(lambda: ui.runs_of("plain")[0].is_finished, PATIENCE_SECONDS)
    (home / "cenote.yaml").unlink()
    assert "plain" in chat.messages[-1] and "was stopped" in chat.messages[-1]
    expect(ui.dashboard("plain")).to_contain_text("was stopped")


def test_a_cenote_yaml_that_is_written_after_the_start_is_obeyed(ui, home):
    (site := Site(home, "late")).configure(rules=[{"match": "*", "acl": ["hr"]}])
    assert ui.materialize("late")[0].is_success
    assert site.chunks()["acl"].unique().to_list() == [["hr"]]


def test_the_reports_token_is_in_no_record_and_in_no_process_that_others_can_look_at(ui, home):
    token = printed_address(home).partition("?token=")[2]
    files = [f for f in home.rglob("*") if f.is_file() and token.encode() in f.read_bytes()]
    assert files == [home / "terminal.txt"]
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            assert token not in repr((process.cmdline(), process.environ()))


def test_a_killed_run_is_marked_as_failed_in_the_users_own_home(ui):
    page = ui.open(f"/runs/{ui.runs_of('killed')[-1].run_id}")
    expect(page.get_by_text("Failure", exact=True).first).to_be_visible()
    expect(ui.dashboard("killed")).to_contain_text("The last run was killed")


def test_the_command_fails_when_the_daemon_dies(ui, home):
    """The last test, since it ends the UI."""
    children = psutil.Process(ui.process.pid).children()
    (daemon,) = (child for child in children if "dagster._daemon" in child.cmdline())
    daemon.kill()
    assert ui.process.wait(PATIENCE_SECONDS) == 1
    assert "web server or daemon has stopped" in (home / "terminal.txt").read_text()
