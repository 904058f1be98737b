"""A real browser. A test file gets the fixture with `from ...browser import page  # noqa: F401`."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")


@contextmanager
def open_page(**options):
    """A Playwright page in Chromium. `page.errors` lists console errors and uncaught exceptions."""
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if program is None:
        pytest.skip("Chromium is not installed.")
    # Playwright would otherwise look for a browser of its own, which is a download.
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        try:
            page = browser.new_page(**{"viewport": {"width": 1360, "height": 900}} | options)
            page.errors = errors = []
            page.on("console", lambda line: line.type == "error" and errors.append(line.text))
            page.on("pageerror", lambda error: errors.append(str(error)))
            yield page
        finally:
            browser.close()


@pytest.fixture
def page():
    with open_page() as opened:
        yield opened
