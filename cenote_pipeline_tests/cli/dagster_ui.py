"""A running Dagster UI, and the things that a person does in it."""

import re
import signal
import subprocess
from contextlib import contextmanager, suppress
from functools import partial
from urllib.parse import quote
from urllib.request import urlopen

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
    """The command's process, with its web server's `address`. All that it starts ends with it."""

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
            process.address = address
            yield process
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
    def __init__(self, process, instance, page):
        self.process, self.address = process, process.address
        self.instance, self.page = instance, page
        self.job = "/locations/cenote_pipeline.definitions/jobs/cenote_job"

    def open(self, path):
        self.page.goto(self.address + path)
        return self.page

    def launch(self, organization, asset=None, **fields):
        """From a new Launchpad, with only these fields touched. Gives the finished run."""
        with self._new_runs([organization]) as runs:
            self.start(organization, asset, **fields)
        return runs[0]

    def start(self, organization, asset=None, **fields):
        """In the job's Launchpad or an asset's."""
        self.open("/server_info").evaluate("() => localStorage.clear()")
        page = self.open(f"/assets/{asset}" if asset else f"{self.job}/playground")
        if asset:
            page.get_by_role("button", name="Materialize…").wait_for()  # The asset has loaded.
            item = page.get_by_text("Open launchpad")
            self._click_for(page.get_by_role("button", name="arrow_drop_down"), item)
            item.click()
        page.locator(".CodeMirror-code", has_text="chunk_size: live").wait_for()
        page.get_by_placeholder("Partition").click()
        page.get_by_text(organization, exact=True).last.click()
        page.get_by_text(f"partition: {organization}").first.wait_for()
        page.evaluate(_EDIT, fields)
        page.wait_for_timeout(1500)  # The Launchpad takes an edit over after a pause.
        page.get_by_role("button", name="Materialize" if asset else "Launch Run").last.click()

    def add_partition(self, name):
        self._choose_partitions().get_by_text("Add partition").click()
        self.page.get_by_placeholder("name", exact=True).fill(name)
        self.page.get_by_role("button", name="Save").click()
        wait_until(lambda: name in self.partitions, PATIENCE_SECONDS)

    @property
    def partitions(self):
        return self.instance.get_dynamic_partitions("cenote_organizations")

    def materialize(self, *organizations, asset=None):
        """With the plain button: a backfill of several, or with none of all. Gives the runs."""
        page = self._choose_partitions(asset)
        dialog = page.get_by_role("dialog")
        search = page.get_by_placeholder("Filter partitions")
        menu = page.locator("div", has=search, has_text="Select all").last
        for name in organizations:
            search.fill(name)
            menu.get_by_text(name, exact=True).filter(visible=True).last.click()
        if not organizations:
            menu.get_by_text("Select all").click()
        dialog.get_by_text("Launch runs to materialize").click()
        with self._new_runs(organizations or self.partitions) as runs:
            dialog.get_by_role("button", name=re.compile("^Launch")).click()
        return runs

    def _choose_partitions(self, asset=None):
        page = self.open(f"/assets/{asset}" if asset else self.job)
        button = page.get_by_role("button", name="Materialize" if asset else "Materialize all")
        self._click_for(button, dialog := page.get_by_role("dialog"))
        dialog.get_by_text("Select a partition or create one").click()
        return page

    def execute_all_checks(self):
        """Gives the finished run."""
        page = self.open("/assets/validated_chunks?view=checks")
        with self._new_runs([None]) as runs:
            page.get_by_role("button", name="Execute all").click()
        return runs[0]

    def terminate(self, run_id):
        page = self.open(f"/runs/{run_id}")
        confirm = page.get_by_role("button", name="Terminate 1 run")
        self._click_for(page.get_by_role("button", name="Terminate"), confirm)
        confirm.click()

    def _click_for(self, button, result):
        """A click is lost while the page is still loading."""

        def is_shown():
            with suppress(PlaywrightError):
                if not result.count():
                    button.first.click(timeout=10_000)
                result.wait_for(timeout=10_000)
                return True

        wait_until(is_shown, PATIENCE_SECONDS)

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
        """With None, those that have no partition."""
        runs = self.instance.get_runs()
        return [run for run in runs if run.tags.get("dagster/partition") == organization]

    @contextmanager
    def _new_runs(self, organizations):
        def finished(name):
            ours = (run for run in self.runs_of(name) if TRIGGER not in run.tags)
            return next((r for r in ours if r.run_id not in before and r.is_finished), None)

        before, runs = {run.run_id for run in self.instance.get_runs()}, []
        yield runs
        runs += [wait_until(partial(finished, name), PATIENCE_SECONDS) for name in organizations]
