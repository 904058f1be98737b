import re
from base64 import b64decode
from xml.etree import ElementTree

import pyromark
from selectolax.lexbor import LexborHTMLParser

from cenote_pipeline.defs.statistics import statistics_metadata
from cenote_pipeline_tests.sites import prose


def rendered(site):
    markdown = statistics_metadata(site.store)["dashboard"].value
    return LexborHTMLParser(pyromark.html(markdown, options=pyromark.Options.ENABLE_TABLES))


def test_dagster_gets_the_figures_and_no_text(site):
    site.write("a.md", prose("secret"))
    tokens = site.run()["tokens"]
    site.run()
    metadata, page = statistics_metadata(site.store), rendered(site)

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
