import socket
from http.client import HTTPConnection

import pytest
from playwright.sync_api import expect

from cenote_pipeline.reporting.server import start_server
from cenote_pipeline_tests.browser import page  # noqa: F401
from cenote_pipeline_tests.servers import HOST
from cenote_pipeline_tests.sites import prose

TOKEN = "sesame"
TEXT = "/text?organization=acme&path=a.md&characters=99999"


@pytest.fixture
def port(site):
    site.write("a.md", prose("first"))
    site.run()
    with socket.create_server((HOST, 0)) as listener:
        server = start_server(site.project, TOKEN, listener)
        yield listener.getsockname()[1]
        server.shutdown()


def get(port, path, host="localhost:8080", token=TOKEN):
    connection = HTTPConnection(HOST, port, timeout=120)
    connection.request(
        "GET", f"{path}{'&' if '?' in path else '?'}token={token}", headers={"Host": host}
    )
    answer = connection.getresponse()
    return answer.status, answer.read().decode()


def test_it_refuses_other_host_names(port):
    assert "Part 1 of first" in get(port, TEXT)[1]
    for host in ("example.com", f"localhost.example.com:{port}", ""):
        assert {get(port, path, host)[0] for path in ("/", "/organizations", TEXT)} == {403}


@pytest.mark.parametrize("token", ["", "sesam", "%C3%A9"])
def test_without_the_token_it_gives_not_even_a_name(port, token):
    for path in ("/names", "/organizations", "/organization?organization=acme", TEXT):
        assert (get(port, path)[0], get(port, path, token=token)[0]) == (200, 403)
    empty_page = get(port, "/", token=token)[1]
    assert "acme" not in empty_page and TOKEN not in empty_page


def test_a_link_without_the_token_works_once_the_printed_address_was_opened(port, page):  # noqa: F811
    link = f"http://{HOST}:{port}/#organization=acme&document=a.md"
    page.goto(link)
    expect(page.locator(".notice")).to_contain_text("needs its token", timeout=60_000)
    page.goto(f"http://{HOST}:{port}/?token={TOKEN}")
    expect(page.locator(".tiles")).to_be_visible(timeout=60_000)
    assert TOKEN not in page.url and page.context.cookies() == []
    page.goto("about:blank")
    page.goto(link)
    expect(page.locator(".piece").first).to_contain_text("Part 1 of first", timeout=60_000)


@pytest.mark.parametrize(
    "path", ["/a.md", "/text?organization=acme", "/organization?organization=.."]
)
def test_a_request_for_nothing_is_not_found(port, path):
    assert get(port, path)[0] == 404


def test_an_open_page_follows_the_live_version(site, port, page):  # noqa: F811
    page.goto(f"http://{HOST}:{port}/?token={TOKEN}#organization=acme&document=a.md")
    expect(page.locator(".piece").first).to_contain_text("Part 1 of first", timeout=60_000)
    site.write("b.md", prose("second"))
    site.run()
    page.get_by_role("link", name="All documents").click()
    page.get_by_role("link", name="b.md").click()
    expect(page.locator(".piece").first).to_contain_text("Part 1 of second", timeout=60_000)
    assert page.errors == []


def test_a_long_text_is_fetched_as_far_as_it_is_wanted(site, port, page):  # noqa: F811
    site.write("book.md", prose("book", sections=330, sentences=50))
    site.run(chunk_size=2000)
    assert (
        '"left_out":0'
        not in get(port, "/text?organization=acme&path=book.md&characters=1000000")[1]
    )
    page.goto(f"http://{HOST}:{port}/?token={TOKEN}#organization=acme&document=book.md&chunk=329")
    expect(page.locator(".wanted")).to_contain_text("Part 330 of book", timeout=60_000)
