import re
from base64 import b64decode
from urllib.parse import parse_qsl
from xml.etree import ElementTree

import pyromark
import pytest
from selectolax.lexbor import LexborHTMLParser

from cenote_pipeline.defs.deployment import Deployment
from cenote_pipeline.defs.statistics import statistics_metadata
from cenote_pipeline.errors import RefusedError
from cenote_pipeline_tests.sites import Site, prose


def metadata_of(site, url=None):
    return statistics_metadata(Deployment(site.project, report_url=url), site.organization)


def rendered(site, url=None):
    markdown = metadata_of(site, url)["dashboard"].value
    return LexborHTMLParser(pyromark.html(markdown, options=pyromark.Options.ENABLE_TABLES))


def test_dagster_gets_the_figures_and_no_text(site):
    site.write("a.md", prose("secret"))
    tokens = site.run()["tokens"]
    site.run()
    metadata, page = metadata_of(site), rendered(site)

    assert (metadata["chunks"], metadata["tokens"], metadata["tokens_to_embed"]) == (3, tokens, 0)
    assert metadata["duration_ms"] == site.table("statistics")["duration_ms"][-1]
    assert "secret" not in str(metadata)
    tables = [[cell.text() for cell in table.css("td")] for table in page.css("table")]
    assert tables[0] == ["1", "0", "0", "0", "3", "0", "0"]
    assert [cell for cell in tables[-1] if cell.isalpha()] == ["unchanged", "published"]
    image = ElementTree.fromstring(b64decode(page.css_first("img").attributes["src"].split(",")[1]))
    assert (
        sum(int(t.text) for t in image.findall("{*}text") if re.fullmatch(r"\d+", t.text or ""))
        == 3
    )


def test_a_files_name_stays_text_in_markdown(site):
    names = ["<b>x **y** [a](b) ![c](d).pdf", "`` a|b ` www.example.com.pdf", "two\n\n# lines.pdf"]
    for name in names:
        site.write(name, "%PDF-1.4 cut")
    site.run()
    page = rendered(site)
    assert {code.text() for code in page.css("li code")} == {n.replace("\n", "\\n") for n in names}
    assert not page.css("a, b, img, h1")


def test_an_organization_that_never_ran_has_a_page_too(site):
    assert "nothing published yet" in rendered(site).text()


def test_each_document_links_to_the_served_report_or_else_a_command_is_named(site):
    site.write(name := "a (1) & [b] #c.pdf", "%PDF-1.4 cut")
    site.run()
    (link,) = rendered(site, "http://127.0.0.1:3001").css("li a")
    address, view = link.attributes["href"].split("/#")
    assert address == "http://127.0.0.1:3001"
    assert dict(parse_qsl(view)) == {"organization": "acme", "document": name}
    assert f"cenote-pipeline report --out {site.lake} --organization acme" in rendered(site).text()


def test_a_failed_file_has_its_cause_and_its_remedy(site):
    site.write("cut.pdf", "%PDF-1.4 cut")
    site.run()
    cause = site.document("cut.pdf")["error_message"].removeprefix("cut.pdf: ")
    assert cause in (line := rendered(site).css_first("li").text()) and "again" in line


def test_a_refusal_leads_the_page_and_a_name_in_it_stays_text(site):
    site.write("*[x](y)* <b> www.example.com/_meta.yaml", "acl: [")
    with pytest.raises(RefusedError):
        site.run()
    page = rendered(site)
    assert "*[x](y)* <b> www.example.com/_meta.yaml" in page.css_first("h3 + blockquote").text()
    assert not page.css("a, b, em")


def test_each_organization_lists_all_that_need_a_look(site):
    (other := Site(site.home, "globex")).write("cut.pdf", "%PDF-1.4 cut")
    other.run()
    site.write("a.md", prose("a"))
    site.run()
    (row,) = metadata_of(site)["needs a look"].records
    assert row.data == {"organization": "globex", "why": "Newly failed: cut.pdf (corrupt)."}


def test_the_command_reads_the_others_once_and_its_own_anew(site):
    deployment = Deployment(site.project, troubles={})
    (other := Site(site.home, "globex")).write("cut.pdf", "%PDF-1.4 cut")
    assert statistics_metadata(deployment, "acme")["organizations_in_trouble"] == 0
    other.run()
    assert statistics_metadata(deployment, "acme")["organizations_in_trouble"] == 0
    assert statistics_metadata(deployment, "globex")["organizations_in_trouble"] == 1
    assert statistics_metadata(deployment, "acme")["organizations_in_trouble"] == 1
