import pytest

from cenote_pipeline_tests.seaweed import proxy_before
from cenote_pipeline_tests.sites import prose


@pytest.fixture
def site(bucket_site):
    """Two documents, not run yet."""
    for name in "ab":
        bucket_site.write(f"{name}.md", prose(name))
    return bucket_site


@pytest.fixture
def proxy(site, monkeypatch):
    """The product's requests go through it, and those of the test's own checks do not."""
    with proxy_before(site.server) as proxy:
        monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.url)
        yield proxy
