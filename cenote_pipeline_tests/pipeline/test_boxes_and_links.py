"""The columns `boxes` and `links`, from a file to the lake and through the user's steps."""

from dataclasses import replace

import pytest

from cenote_pipeline import Document, Lake, StructuredChunker, read_document
from cenote_pipeline_tests.doc_examples import save_examples
from cenote_pipeline_tests.readers.pdf.printing import printed
from cenote_pipeline_tests.workers.test_plugins import plug_in

PAGE = "# Berths\n\nBefore the tide turns, {} for a berth in the outer harbour."


def pdf_with_text_at(y):
    def page(sheet):
        sheet.y = y
        sheet.paragraph()

    return printed(page)


def test_a_new_place_or_address_is_published_and_costs_no_embedding(site):
    for y, url in ((120, "old"), (200, "new")):
        site.write("a.pdf", pdf_with_text_at(y))
        site.write("b.md", PAGE.format(f"[send a request]({url})"))
        run = site.run()
        drawn, linked = (site.chunks(path).row(0, named=True) for path in ("a.pdf", "b.md"))
        assert [box["top"] for box in drawn["boxes"]] == [pytest.approx((y - 10) / 800, abs=0.005)]
        assert linked["links"] == [{"text": "send a request", "url": url}]
        assert drawn["links"] == linked["boxes"] == [] and url not in linked["content"]
        for chunk in (drawn, linked):
            passage = Lake(site.lake).passage("acme", chunk["id"])
            assert (passage.boxes, passage.links) == (chunk["boxes"], chunk["links"])
    assert (run["chunks_updated"], run["chunks_added"], run["needs_embedding"]) == (2, 0, 0)


def test_a_step_that_knows_no_links_lets_nothing_out_through_them(site):
    leaks = [
        "[write](mailto:jo.doe@example.com)",
        "[call](https://a.test/?to=jo.doe%40example.com)",
        "[ring](https://a.test/?u=https%3A%2F%2Fb.test%3Fto%3Djo.doe%2540example.com)",
        "[jo.doe@example.com](https://a.test/people/jo.doe)",
    ]
    site.write("a.md", PAGE.format(" or ".join([*leaks, "[ask](https://a.test/ask)"])))
    save_examples("plugins", site.home, "redact.py")
    site.configure(plugins={"steps": ["redact:redact"]})
    site.run()
    assert site.chunks()["links"].to_list() == [[{"text": "ask", "url": "https://a.test/ask"}]]
    assert site.files_holding("jo.doe") == []


def test_a_step_sees_and_removes_addresses(site):
    site.write("a.md", PAGE.format("[ask](https://intranet/a) or [write](https://a.test/)"))
    save_examples("plugins", site.home, "outward.py")
    site.configure(plugins={"steps": ["outward:outward"]})
    site.run()
    assert site.chunks()["links"].to_list() == [[{"text": "write", "url": "https://a.test/"}]]
    assert site.files_holding("intranet") == []


def test_a_program_lets_no_redacted_or_secret_address_out_through_the_library(site):
    read = read_document(site.write("a.md", PAGE.format("ask <jo.doe@example.com>")))
    documents = [
        replace(read, id="1", content=read.content.replace("jo.doe", "xxxxxx")),
        replace(read, id="2"),
        Document("3.md", PAGE.format("[ask](ftp://jo:hunter@a.test)"), source="3.md"),
    ]
    wanted = [[], ["mailto:jo.doe@example.com"], ["ftp://jo:[secret]@a.test"]]
    Lake(site.lake).store("acme", documents, acl=[])
    stored = site.chunks().sort("source_path")["links"].to_list()
    cut = [StructuredChunker().chunk(document)[0].links for document in documents]
    assert [[link["url"] for link in links] for links in stored] == wanted and cut == stored


def test_links_of_the_wrong_kind_fail_the_document(site):
    site.write("a.md", PAGE.format("[ask](a)"))
    site.write("b.md", PAGE.format("ask twice"))
    code = "def step(d): return replace(d, links=[link.url for link in d.links])"
    plug_in(site, code, steps=["own:step"])
    site.run()
    assert "must give links as a tuple of Link" in site.document("a.md")["error_message"]


def test_a_chunker_that_rewrites_the_text_gives_no_boxes(site):
    site.write("a.pdf", pdf_with_text_at(120))
    code = """class Own:
    def chunk(self, d):
        texts = d.content, d.content.upper()
        return [Chunk("", "", text, 0, {}, "") for text in texts]"""
    plug_in(site, code, chunker="own:Own")
    site.run()
    assert site.chunks()["boxes"].list.len().to_list() == [1, 0]
