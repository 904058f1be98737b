import os

import pytest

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
