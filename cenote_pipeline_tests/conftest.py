import os
from types import SimpleNamespace

import pytest

from cenote_pipeline.pipeline import resources
from cenote_pipeline.project.model import Plugins
from cenote_pipeline.settings import Settings
from cenote_pipeline.workers.pool import open_pool
from cenote_pipeline_tests.sites import Site


@pytest.fixture(autouse=True, scope="session")
def _own_environment():
    """The developer's own settings, lake and Dagster stay out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("CENOTE_", "OPEN_NOTEBOOK_", "DAGSTER_", "AWS_", "FSSPEC_")):
                patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        yield


@pytest.fixture(autouse=True, scope="session")
def _one_worker_for_plain_runs(_own_environment):
    """Starting a worker is most of a small run's time, so plain runs share one."""

    def set_up(settings, plugins):
        given = ("max_seconds", "max_memory_mb", "dask_scheduler", "tokenizer")
        environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
        return [getattr(settings, name) for name in given], plugins.paths, environment

    def open_or_share(settings, plugins):
        if settings.workers < 2 and set_up(settings, plugins) == plain:
            return SimpleNamespace(size=1, submit=shared.submit, close=lambda: None)
        return open_pool(settings, plugins)

    plain, shared = set_up(Settings(), Plugins()), open_pool(Settings(workers=1), Plugins())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(resources, "open_pool", open_or_share)
        yield
    shared.close()


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every program, so a skip there would hide a broken set-up."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr}"
    return report
