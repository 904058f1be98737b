"""The client for the lake and sources, before servers that throttle, stall, reset and redirect."""

import io
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from cenote_pipeline import ConfigurationError
from cenote_pipeline.errors import OutageError
from cenote_pipeline.lake.storage.s3 import client
from cenote_pipeline.lake.storage.s3.bucket import Bucket, open_bucket
from cenote_pipeline.project.model import Source
from cenote_pipeline.sources.drive import open_drive
from cenote_pipeline_tests.seaweed import KEYS, error
from cenote_pipeline_tests.servers import HOST

REAL_PAUSE = client.FIRST_PAUSE_SECONDS


@pytest.fixture(params=["lake", "source"])
def read(request, site):
    """Gives the object `a` as the lake gets it, and as a source does."""
    site.objects.put("a", b"content")
    if request.param == "lake":
        return lambda: bytes(open_bucket(site.lake).download("a"))
    return lambda: open_drive(Source(site.lake)).read("a")


@pytest.fixture
def pauses(monkeypatch, site):
    """At their real length, but noted and not waited for."""
    monkeypatch.setattr(client, "FIRST_PAUSE_SECONDS", REAL_PAUSE)
    monkeypatch.setattr(client, "time", SimpleNamespace(sleep=(pauses := []).append))
    return pauses


@pytest.fixture
def impatience(monkeypatch, pauses):
    """A stall ends soon. A busy machine may add stalls of its own, so more tries follow."""
    monkeypatch.setattr(client, "SILENCE_SECONDS", 1)
    monkeypatch.setattr(client, "RETRIES", 100)


def first(proxy, *faults):
    """Each fault answers one request, and the server all that follow."""
    left = list(faults)
    proxy.answer = lambda request: left.pop(0)(request) if left else request.send()


def stall(_):
    threading.Event().wait(2)


def break_off(request):
    status, headers, body = request.send()
    return status, [*headers, ("Connection", "close")], body[:3]


FAULTS = {
    "throttling": lambda _: error(503, "SlowDown"),
    "too many requests": lambda _: error(429, ""),
    "a slow sender": lambda _: error(400, "RequestTimeout"),
    "a race": lambda _: error(409, "ConditionalRequestConflict"),
    "a reset": lambda _: None,
    "a stall": stall,
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_conditional_write_outlasts_a_fault(site, proxy, impatience, fault):
    first(proxy, FAULTS[fault])
    Bucket(site.lake).swap("a", b"new", None)
    assert len(proxy.requests) > 1 and site.objects.get("a").bytes() == b"new"


def test_a_download_starts_again_whatever_stops_it(read, proxy, impatience):
    first(proxy, FAULTS["a reset"], break_off, stall)
    assert read() == b"content"


def test_throttling_is_borne_for_ten_seconds(read, proxy, pauses):
    proxy.answer = FAULTS["throttling"]
    with pytest.raises(OutageError, match="answers 503 SlowDown"):
        read()
    assert len(proxy.requests) == 8 and 10 < sum(pauses) < 16


def test_a_server_that_hangs_is_tried_three_times(site, proxy, monkeypatch, pauses):
    monkeypatch.setattr(client, "SILENCE_SECONDS", 0.2)
    proxy.answer = stall
    with pytest.raises(OutageError, match="does not answer"):
        Bucket(site.lake).get("a")
    assert len(pauses) == 2


@pytest.mark.parametrize("status", [301, 307])
def test_a_redirect_that_names_no_region_is_a_clear_error(site, proxy, status):
    proxy.answer = lambda _: (status, [("Location", proxy.url), ("Content-Length", "0")], b"")
    with pytest.raises(ConfigurationError, match=f"answers {status}. Set AWS_REGION"):
        Bucket(site.lake).put("a", b"new")
    assert len(proxy.requests) == 2


def test_a_redirect_to_the_buckets_region_is_followed(read, proxy):
    status, headers, body = error(301, "PermanentRedirect")
    first(proxy, lambda _: (status, [*headers, ("x-amz-bucket-region", "eu-west-3")], body))
    assert read() == b"content" and "/eu-west-3/" in proxy.requests[-1].headers["Authorization"]


def test_a_page_that_is_no_listing_is_not_an_empty_one(site, proxy):
    proxy.answer = lambda _: (200, [("Content-Length", "7")], b"<html/>")
    with pytest.raises(OutageError):
        Bucket(site.lake).objects("chunks")


class _Slow(BaseHTTPRequestHandler):
    """It takes an upload in small pieces, and answers every download with the same bytes."""

    def do_PUT(self):
        for _ in range(int(self.headers["Content-Length"]) >> 20):
            self.rfile.read(1 << 20)
            time.sleep(0.04)
        self.do_GET()

    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"content" if self.command == "GET" else b"")


@contextmanager
def serving(monkeypatch, tls=None):
    with HTTPServer((HOST, 0), _Slow) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        scheme = "https" if tls else "http"
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"{scheme}://{HOST}:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield
        server.shutdown()


def test_an_upload_goes_on_for_as_long_as_it_moves(site, monkeypatch, pauses):
    monkeypatch.setattr(client, "SILENCE_SECONDS", 2)
    with serving(monkeypatch):
        Bucket(site.lake).put("a", bytes(64 << 20))  # The server pauses for 2.5 seconds in all.
    assert pauses == []


def test_aws_ca_bundle_is_trusted(read, monkeypatch, tmp_path):
    making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key"
    naming = f"-out ca -subj /CN=test -addext subjectAltName=IP:{HOST}"
    subprocess.run(f"{making} {naming}".split(), cwd=tmp_path, check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "ca", tmp_path / "key")
    with serving(monkeypatch, tls):
        with pytest.raises((ConfigurationError, OutageError), match="AWS_CA_BUNDLE"):
            read()
        monkeypatch.setenv("AWS_CA_BUNDLE", str(tmp_path / "ca"))
        assert read() == b"content"


def test_aws_region_comes_before_the_default_region(read, proxy, monkeypatch):
    monkeypatch.setenv("AWS_REGION", "eu-north-1")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-west-2")
    assert read() and "/eu-north-1/" in proxy.requests[0].headers["Authorization"]


def test_a_profiles_services_and_chinas_regions_give_the_endpoint(site, monkeypatch):
    """No request is sent."""

    def endpoint():
        return client.open_client({})._s3.meta.endpoint_url

    monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.setenv("AWS_REGION", "cn-north-1")
    assert endpoint() == "https://s3.cn-north-1.amazonaws.com.cn"
    own = f"http://{HOST}:{site.server.port}"
    (file := site.home / "config").write_text(
        f"[default]\nservices = own\n[services own]\ns3 =\n  endpoint_url = {own}\n"
    )
    monkeypatch.setenv("AWS_CONFIG_FILE", str(file))
    assert endpoint() == own


def test_keys_that_are_rotated_in_their_file_are_used_at_once(read, site, monkeypatch):
    def rotate(key, secret):
        file.write_text(f"[default]\naws_access_key_id={key}\naws_secret_access_key={secret}")

    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(file := site.home / "credentials"))
    rotate("revoked", "revoked")
    with pytest.raises((ConfigurationError, OutageError), match="Check the credentials"):
        read()
    rotate(*KEYS["admin"])
    assert read() == b"content"


def test_a_sources_options_reach_its_requests(site, proxy):
    def headers_with(**options):
        proxy.answer = lambda _: (200, [("Content-Length", "0")], b"")
        client.open_client(options).download("bucket", "a", io.BytesIO())
        return {name.lower(): value for name, value in proxy.requests[-1].headers.items()}

    assert "authorization" not in headers_with(anon=True)
    assert headers_with(requester_pays=True)["x-amz-request-payer"] == "requester"
    assert headers_with(key="k", secret="s", token="t")["x-amz-security-token"] == "t"
    region = {"region_name": "sa-east-1"}
    assert "/sa-east-1/" in headers_with(client_kwargs=region)["authorization"]
    owner = {"ExpectedBucketOwner": "12", "ACL": "private"}
    assert headers_with(s3_additional_kwargs=owner)["x-amz-expected-bucket-owner"] == "12"
    with pytest.raises(ConfigurationError, match="no option profil "):
        headers_with(profil="globex")


@pytest.mark.parametrize(
    ("url", "parts"),
    [
        ("s3://bucket", ("bucket", "")),
        ("s3a://bucket/a/b?c", ("bucket", "a/b?c/")),
        ("s3://arn:aws:s3:r:1:accesspoint/p/a", ("arn:aws:s3:r:1:accesspoint/p", "a/")),
    ],
)
def test_a_url_names_a_bucket_and_a_prefix(url, parts):
    assert client.split_url(url) == parts
