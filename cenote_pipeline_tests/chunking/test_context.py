import json

import pytest

from cenote_pipeline import ConfigurationError, Lake, Settings, chunk_file, token_count
from cenote_pipeline.pipeline.run import Request
from cenote_pipeline.reporting.planning import plan_run
from cenote_pipeline_tests.sites import Site, prose


def lines(site):
    return {
        (path, text.split("\n")[0]) for path, text in site.chunks()["source_path", "content"].rows()
    }


@pytest.mark.parametrize(
    ("template", "line"),
    [
        ("{name}, {metadata.year}", "a, b.md"),
        ("{department} | {title} | {category} | {name}", "Tides (draft) | a, b.md"),
        ("{title} ({metadata.year})", "Tides (draft)"),
        ("{title} ({metadata.year}, {metadata.tags})", "Tides (draft) (sea, port)"),
        ("Year: {metadata.year}; File: {name}", "File: a, b.md"),
        ("{category}: {title} - {department}", "Tides (draft)"),
        ("{title}: {category}", "Tides (draft)"),
        ("[{category}] {department} / {name}", "a, b.md"),
        ("{title}，{category}（{department}）", "Tides (draft)"),
        ("{title} v{metadata.version} '{category}' „{department}“", "Tides (draft)"),
        ("{category} → {title} -- {department}", "Tides (draft)"),
        ("From {department}.", "Tides (draft)"),
    ],
)
def test_a_missing_value_leaves_no_stray_punctuation(tmp_path, template, line):
    file = tmp_path / "a, b.md"
    file.write_text("---\ntags: [sea, port]\n---\n# Tides (draft)\n\nHigh water is at noon.")
    (chunk,) = chunk_file(file, settings=Settings(document_context=template))
    assert chunk.content.split("\n")[0] == line


@pytest.mark.parametrize("template", ["{abuot}", "{metadata}", "{name", "{name!r}", "a\nb", "{}"])
def test_an_unknown_placeholder_is_named(template):
    with pytest.raises(ConfigurationError, match=r"document_context is .* but \{about\}"):
        Settings(document_context=template)


@pytest.mark.parametrize("size", [12, 40, 400])
@pytest.mark.parametrize("suffix", [".md", ".py"])
def test_the_line_leads_every_chunk_inside_the_size(tmp_path, size, suffix):
    (file := tmp_path / f"{'long name ' * 9}{suffix}").write_text(prose(1, 3, 40))
    chunks = chunk_file(file, settings=Settings(chunk_size=size, document_context="{name}"))
    assert len({chunk.content.split("\n")[0] for chunk in chunks}) == 1
    assert all(c.content.startswith("long") and token_count(c.content) <= size for c in chunks)


def test_names_and_labels_change_the_chunks_as_a_rebuild_would_and_read_nothing(site):
    template = {"document_context": "{folder}/{name}, {title}, {metadata.year}"}
    for path in ("a.md", "old/b.md"):
        site.write(path, prose(1))
    site.run()
    assert site.run(**template)["documents_extracted"] == 0
    assert lines(site) == {("a.md", "a.md"), ("old/b.md", "old/b.md")}
    (site.source / "old").rename(site.source / "new")
    site.write("new/_meta.yaml", "title: Tides\nmetadata: {year: 2026}")
    site.write("a.md.meta.yaml", "department: Port")
    assert plan_run(site.project, "acme", Request(template))["needs_embedding"] == 3
    assert site.run(**template)["needs_embedding"] == 3
    assert ("new/b.md", "new/b.md, Tides, 2026") in lines(site)
    assert site.document("new/b.md")["title"] == site.chunks("new/b.md")["title"][0] == "Tides"
    fresh = Site(site.home)
    fresh.lake = site.home / "fresh"
    fresh.run(**template)
    assert fresh.chunks().equals(site.chunks())
    site.cli("gc", "--keep-versions", 1)
    assert site.run(**template)["documents_chunked"] == 0


def test_a_section_is_cited_by_its_anchor(site):
    body = prose(1, 1).partition("\n\n")[2]
    headings = ["Set-up & use", "Set-up & use", "Über {#own}", 'Tags<a name="tags-x"></a>']
    site.write("a.md", "".join(f"## {h}\n\n{n} {body}\n\n" for n, h in enumerate(headings)))
    site.write(
        "b.html",
        f'<h1>Top</h1><p>0 {body}</p><section id="in use"><div><h2>A</h2></div><p>1 {body}</p>'
        f'<h3>B</h3><p>2 {body}</p></section><a name="c"></a>\n<h2>C</h2><p>3 {body}</p>',
    )
    site.configure(url="https://example.com/{path}")
    site.run()
    assert [url.removeprefix("https://example.com/") for url in site.chunks()["url"]] == [
        *("a.md#set-up--use", "a.md#set-up--use-1", "a.md#own", "a.md#tags-x"),
        *("b.html", "b.html#in%20use", "b.html#in%20use", "b.html#c"),
    ]


def test_front_matter_is_metadata_below_a_sidecars_and_sets_no_access(site):
    matter = "author: Port desk\nupdated: 2026-01-02\nacl: [hr]\nstatus: draft\nzip: 0420\nn: 7"
    matter += "\nowner: null\nports: [\n  Kiel,\n\n# Closed in winter:\n  Oulu\n]"
    site.write("a.md", f"---\n{matter}\ntags:\n  - sea\nloop: &a [*a]\n---\n{prose(1, 1)}")
    site.write("_meta.yaml", "metadata: {status: final}")
    site.run(allow_widening=True)
    row = Lake(site.lake).query("acme").row(0, named=True)
    assert (row["acl"], row["author"], row["modified"].year) == ([], "Port desk", 2026)
    expected = {"status": "final", "zip": "0420", "n": 7, "tags": ["sea"], "loop": "&a [*a]"}
    assert json.loads(row["metadata"]) == expected | {"ports": ["Kiel", "Oulu"]}
