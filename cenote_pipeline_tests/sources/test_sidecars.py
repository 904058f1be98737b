import json

import pytest

from cenote_pipeline import RefusedError
from cenote_pipeline.sources.listing import list_files
from cenote_pipeline_tests.doc_examples import examples
from cenote_pipeline_tests.sites import prose


def labels(site):
    """Each listed file's row, by path."""
    files = list_files(site.project.organization("acme"), site.lake).files
    return {row["source_path"]: row for row in files.to_dicts()}


def test_the_manuals_sidecar_labels_every_chunk_and_is_no_document(site):
    site.write("_meta.yaml", examples("documents")["_meta.yaml"])
    site.write("deep/down/a.md", prose("a"))
    site.run()
    columns = site.chunks().select("acl", "department", "category", "url", "metadata")
    [(*values, metadata)] = columns.unique().rows()
    assert values == [["hr", "managers"], "People", "Policy", "https://intranet.example.com/hr"]
    assert json.loads(metadata) == {"cost_centre": "0420", "reviewed": True}
    assert site.table("documents")["source_path"].to_list() == ["deep/down/a.md"]


def test_the_nearest_sidecar_wins_key_by_key(site):
    site.write("_meta.yaml", "acl: [staff]\ndepartment: All\nmetadata: {a: 1, b: 1}")
    site.write("hr/_meta.yaml", "department: HR\nmetadata: {b: 2}")
    site.write("hr/pay.md.meta.yaml", "acl: [payroll, board]")
    site.write("hr/open.md.meta.yaml", "acl: []\ndepartment:")
    for path in ("top.md", "hr/leave.md", "hr/pay.md", "hr/open.md"):
        site.write(path, "text")
    found = {p: (r["acl"], r["department"], r["metadata"]) for p, r in labels(site).items()}
    assert found == {
        "top.md": (["staff"], "All", '{"a": 1, "b": 1}'),
        "hr/leave.md": (["staff"], "HR", '{"a": 1, "b": 2}'),
        "hr/pay.md": (["board", "payroll"], "HR", '{"a": 1, "b": 2}'),
        "hr/open.md": ([], None, '{"a": 1, "b": 2}'),
    }


@pytest.mark.parametrize("name", ["_meta.yml", "_META.YAML", "_meta.yaml.txt", "a.md.meta.yml"])
def test_a_sidecar_counts_however_an_editor_named_and_saved_it(site, name):
    site.write("a.md", "text")
    site.write(name, "acl: Büro\r\n".encode("utf-16"))
    assert {path: row["acl"] for path, row in labels(site).items()} == {"a.md": ["Büro"]}


def test_spaces_pasted_from_a_web_page_are_spaces(site):
    site.write("a.md", "text")
    site.write("_meta.yaml", "acl:\n  -\xa0hr\ndepartment:\tPeople\ncategory:\xa0Memo")
    row = labels(site)["a.md"]
    assert (row["acl"], row["department"], row["category"]) == (["hr"], "People", "Memo")


def test_values_stay_as_they_were_typed(site):
    site.write("a.md", "text")
    typed = "{zip: 01234, land: NO, v: 1.10, at: 12:30, on: 2026-01-02, n: 7, x: [0.5, null]}"
    site.write("_meta.yaml", f"acl: [007, no]\nmetadata: {typed}")
    row = labels(site)["a.md"]
    assert row["acl"] == ["007", "no"]
    texts = {"zip": "01234", "land": "NO", "v": "1.10", "at": "12:30", "on": "2026-01-02"}
    assert json.loads(row["metadata"]) == texts | {"n": 7, "x": [0.5, None]}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("_meta.yaml", "acl: [hr", "line 1: not valid YAML"),
        ("_meta.yaml", "department: x\nalc: [hr]", "line 2: unknown key 'alc'. Did you mean"),
        ("_meta.yaml", "acl: [hr]\nacl: []", "given twice"),
        ("_meta.yaml", "acl:", "no value"),
        ("_meta.yaml", "acl: hr, legal", "name several"),
        ("_meta.yaml", "acl:\n  -hr\n  -legal", "a space after"),
        ("_meta.yaml", "acl: [' ']", "no value"),
        ("_meta.yaml", "acl: {hr: read}", "single value"),
        ("_meta.yaml", "acl:hr", "key: value"),
        ("_meta.yaml", "metadata:\n  owner: x\n  acl: [hr]", "inside metadata"),
        ("_meta.yaml", "metadata: &a {again: *a}", "holds too much"),
        ("_meta.yaml", "plugins: {steps: [a:b]}", "unknown key 'plugins'"),
        ("_meta.yaml", bytes(100), "_meta.yaml"),
        ("_meta.yaml", r'department: "\ud83d"', "half a character"),
        (".meta.yaml", "acl: [hr", "named _meta.yaml"),
        ("Meta.yml", '{"acl": ["hr"]}', "named _meta.yaml"),
        ("renamed.md.meta.yaml", "acl: [hr]", "but no file"),
    ],
)
def test_a_doubtful_sidecar_refuses_the_run(site, name, content, cause):
    site.write("hr/a.md", "text")
    site.write(f"hr/{name}", content)
    with pytest.raises(RefusedError) as error:
        site.run()
    assert f"hr/{name}" in str(error.value) and cause in str(error.value)
    assert site.store.live() is None


def test_twin_sidecars_and_a_link_that_leaves_the_source_refuse_the_run(site):
    site.write("_meta.yaml", "acl: [hr]")
    twin = site.write("_meta.yml", "acl: []")
    with pytest.raises(RefusedError, match="twin"):
        labels(site)
    (site.source / "_meta.yaml").unlink()
    (site.source / "_meta.yaml").symlink_to(twin.rename(site.home / "outside.yaml"))
    with pytest.raises(RefusedError, match="link"):
        labels(site)


def test_a_sidecar_without_an_acl_may_outlive_its_file_and_any_may_have_an_excluded_one(site):
    site.write("gone.md.meta.yaml", "department: HR")
    site.write("a.log", "text")
    site.write("a.log.meta.yaml", "acl: [hr]")
    site.configure(exclude=["*.log"])
    assert labels(site) == {}


def test_sidecars_can_be_turned_off(site):
    site.write("a.md", "text")
    site.write("a.md.meta.yaml", "acl: [hr]")
    site.write("_meta.yaml", "{{ broken")
    site.configure(sidecars=False)
    assert {path: row["acl"] for path, row in labels(site).items()} == {"a.md": []}


def test_a_new_label_updates_the_chunks_without_reading_or_embedding(site):
    site.write("a.md", prose("a"))
    site.run()
    site.write("_meta.yaml", "acl: [hr]")
    row = site.run()
    assert (row["documents_extracted"], row["needs_embedding"]) == (0, 0)
    assert row["chunks_updated"] == site.chunks().height > 0


def test_a_sidecar_written_as_json_may_hold_emoji(site):
    site.write("a.md", "text")
    site.write("_meta.yaml", json.dumps({"acl": ["🦦"], "metadata": {"🦦": "🌊"}}))
    row = labels(site)["a.md"]
    assert (row["acl"], json.loads(row["metadata"])) == (["🦦"], {"🦦": "🌊"})


def test_another_programs_meta_yaml_is_a_document(site):
    site.write("meta.yaml", "{% set name = 'x' %}\npackage:\n  acl: 2.3")
    assert list(labels(site)) == ["meta.yaml"]
