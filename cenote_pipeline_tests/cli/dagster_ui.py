"""A running Dagster UI, and the things that a person does in it."""

import re
import signal
import subprocess
from contextlib import contextmanager, suppress
from functools import partial
from urllib.parse import quote
from urllib.request import urlopen

import dagster as dg
import psutil
from playwright.sync_api import Error as PlaywrightError

from cenote_pipeline.defs.names import TRIGGER
from cenote_pipeline_tests.servers import free_ports, wait_until

PATIENCE_SECONDS = 300
"""It only ends a test that would hang."""
_EDIT = """(fields) => {
  const editor = document.querySelector(".CodeMirror").CodeMirror;
  const set = (text, [name, value]) =>
    text.replace(new RegExp(` ${name}: .*`), ` ${name}: ${value}`);
  editor.setValue(Object.entries(fields).reduce(set, editor.getValue()));
}"""


@contextmanager
def serving(command, **options):
    """The address of the web server that the command starts. All that it started ends with it."""

    def answers():
        assert process.poll() is None
        with suppress(OSError):
            return urlopen(f"{address}/server_info", timeout=5).status

    (port,) = free_ports(1)
    address, family = f"http://127.0.0.1:{port}", []
    # A background job ignores Ctrl-C, and Dagster would then ignore `terminate` too.
    options["preexec_fn"] = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([*command, "--port", str(port)], **options) as process:
        try:
            wait_until(answers, PATIENCE_SECONDS)
            family = psutil.Process(process.pid).children(recursive=True)
            assert _listening(family) == {"127.0.0.1"}
            yield address
        finally:
            process.terminate()
    wait_until(lambda: not _listening(family))


def _listening(processes):
    sockets = []
    for process in processes:
        with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
            sockets += process.net_connections()
    return {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"}


class DagsterUI:
    def __init__(self, address, instance, page):
        self.address, self.instance, self.page = address, instance, page
        self.job = "/locations/cenote_pipeline.definitions/jobs/cenote_job"

    def open(self, path):
        self.page.goto(self.address + path)
        return self.page

    def launch(self, organization, **fields):
        """From a new Launchpad, with only these fields touched. Gives the finished run."""
        self.open("/server_info").evaluate("() => localStorage.clear()")
        page = self.open(f"{self.job}/playground")
        page.locator(".CodeMirror-code", has_text="chunk_size: live").wait_for()
        page.get_by_placeholder("Partition").click()
        page.get_by_text(organization, exact=True).last.click()
        page.get_by_text(f"partition: {organization}").first.wait_for()
        page.evaluate(_EDIT, fields)
        page.wait_for_timeout(1500)  # The Launchpad takes an edit over after a pause.
        with self._new_runs([organization]) as runs:
            page.get_by_role("button", name="Launch Run").click()
        return runs[0]

    def materialize(self, *organizations, asset=None):
        """With the plain button, which makes a backfill of several. Gives the finished runs."""
        page = self.open(f"/assets/{asset}" if asset else self.job)
        button = page.get_by_role("button", name="Materialize" if asset else "Materialize all")
        dialog = page.get_by_role("dialog")

        def is_open():
            """A click is lost while the page is still loading."""
            with suppress(PlaywrightError):
                if not dialog.count():
                    button.first.click(timeout=10_000)
                dialog.wait_for(timeout=10_000)
                return True

        wait_until(is_open, PATIENCE_SECONDS)
        dialog.get_by_text("Select a partition or create one").click()
        search = page.get_by_placeholder("Filter partitions")
        menu = page.locator("div", has=search, has_text="Select all").last
        for name in organizations:
            search.fill(name)
            menu.get_by_text(name, exact=True).filter(visible=True).last.click()
        dialog.get_by_text("Launch runs to materialize").click()
        with self._new_runs(organizations) as runs:
            dialog.get_by_role("button", name=re.compile("^Launch")).click()
        return runs

    def dashboard(self, organization):
        page = self.open(
            f"/assets/chunk_statistics?view=partitions&partition={quote(organization)}"
        )
        page.get_by_text("Show Markdown").first.click()
        return page.get_by_role("dialog")

    def error_of(self, run):
        """The failure on the run's page."""
        page = self.open(f"/runs/{run.run_id}?logs=type%3ASTEP_FAILURE")
        return page.get_by_text("Stopped at").first

    def runs_of(self, organization):
        return self.instance.get_runs(dg.RunsFilter(tags={"dagster/partition": organization}))

    @contextmanager
    def _new_runs(self, organizations):
        def finished(name):
            ours = (run for run in self.runs_of(name) if TRIGGER not in run.tags)
            return next((r for r in ours if r.run_id not in before and r.is_finished), None)

        before, runs = {run.run_id for run in self.instance.get_runs()}, []
        yield runs
        runs += [wait_until(partial(finished, name), PATIENCE_SECONDS) for name in organizations]
