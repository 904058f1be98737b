import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from urllib.request import urlopen

import psutil
from playwright.sync_api import expect

from cenote_pipeline.defs.home import dagster_home, open_instance
from cenote_pipeline_tests.browser import open_page
from cenote_pipeline_tests.servers import free_ports, wait_until
from cenote_pipeline_tests.sites import COMMAND, ROOT, prose

PATIENCE_MS = 60_000


@contextmanager
def serving(command, **options):
    """The address of the web server that the command starts."""

    def answers():
        assert process.poll() is None
        with suppress(OSError):
            return urlopen(f"{address}/server_info", timeout=5).status

    (port,) = free_ports(1)
    address = f"http://127.0.0.1:{port}"
    with subprocess.Popen([*command, "--port", str(port)], **options) as process:
        try:
            wait_until(answers)
            family = psutil.Process(process.pid).children(recursive=True)
            assert {c.laddr.ip for c in _sockets(family) if c.status == "LISTEN"} == {"127.0.0.1"}
            yield address
        finally:
            process.terminate()


def _sockets(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            yield from process.net_connections()


def test_an_organization_is_materialized_in_the_browser_with_its_checks_and_statistics(site):
    site.write("a.md", prose("a"))
    site.run()  # The sensor then has nothing to do, and the one run is ours.
    (site.home / ".env").write_text(f"CENOTE_LAKE={site.home / 'another'}")
    environment = site.environment | {"CENOTE_SQL_URL": "sqlite:///mirror.db"}
    with (
        serving([COMMAND, "ui"], cwd=site.home, env=environment) as address,
        open_page() as page,
    ):
        page.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        job = f"{address}/locations/cenote_pipeline.definitions/jobs/cenote_job"
        page.goto(f"{job}/playground")
        expect(page.locator(".CodeMirror-code")).to_contain_text("chunk_size: ''")

        page.goto(job)
        page.get_by_role("button", name="Materialize all").click()
        page.get_by_role("dialog").get_by_text("All", exact=True).click()
        page.get_by_role("button", name="Launch 1 run").click()
        with open_instance(site.lake) as instance:
            (run,) = wait_until(lambda: [r for r in instance.get_runs() if r.is_finished], 300)
        assert run.is_success and site.table("statistics")["run_id"][-1] == run.run_id
        assert (site.home / "mirror.db").exists() and not (site.home / "another").exists()

        page.goto(f"{address}/assets/validated_chunks?view=checks")
        expect(page.get_by_text("no_text_lost").first).to_be_visible()
        expect(page.get_by_text("Passed").first).to_be_visible()
        page.goto(f"{address}/assets/chunk_statistics?view=partitions&partition=acme")
        page.get_by_text("Show Markdown").first.click()
        expect(page.get_by_text("Duplicates removed").first).to_be_visible()
        page.goto(f"{address}/automation")
        expect(page.get_by_text("cenote_nightly")).to_be_visible()
        expect(page.locator("input[type=checkbox]:checked")).to_have_count(2)


def test_dagster_dev_loads_the_workspace(site):
    environment = site.environment | {"DAGSTER_HOME": str(dagster_home(site.lake))}
    with serving([sys.executable, "-m", "dagster", "dev"], cwd=ROOT, env=environment) as address:
        answer = urlopen(f"{address}/graphql?query={{assetNodes{{assetKey{{path}}}}}}").read()
    assert b"chunk_statistics" in answer


def test_a_port_that_is_taken_is_wrong_usage(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = site.cli("ui", "--port", taken.getsockname()[1])
    assert done.returncode == 2 and "--port" in done.stderr
