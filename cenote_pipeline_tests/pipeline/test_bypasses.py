import shutil
from dataclasses import replace

import pytest

from cenote_pipeline import Document, Lake, RefusedError
from cenote_pipeline.lake.store import organizations_in
from cenote_pipeline.pipeline.revisions.kept_texts import open_revision
from cenote_pipeline.pipeline.revisions.purge import purge_organization
from cenote_pipeline.pipeline.run import Request, open_run
from cenote_pipeline.pipeline.sequence import run_stages
from cenote_pipeline_tests.sites import Site, prose

RULES = {"rules": [{"match": "HR/", "acl": ["hr"]}]}


@pytest.fixture
def site(site):
    site.write("HR/2031/pay.md", prose("pay"))
    return site


def run(site, name="acme", folder=None, **fields):
    folder = folder and str((site.source / folder).resolve())
    project = replace(site.project, **{"folder": folder, "home": site.home} | fields)
    with open_run(project, name, Request({"workers": 1})) as opened:
        return list(run_stages(opened))[-1].version


def restrict(site, way):
    site.configure(**RULES) if way == "rule" else site.write("HR/_meta.yaml", "acl: [hr]")


@pytest.mark.parametrize(
    "name",
    ["cenote.yml", "Cenote.YAML.txt", ".cenote.yaml", "centoe.yaml", "raw/cenote.yaml"],
)
def test_a_file_that_looks_meant_as_the_config_is_refused_until_one_is_named(site, name):
    site.configure()
    (site.home / name).write_text("organizations: {}")
    with pytest.raises(RefusedError, match=f"{name} would be ignored"):
        run(site, config=None)
    assert run(site, config=site.home / name) == 1


def test_other_files_beside_the_config_are_no_mistake(site):
    for name in ("cenote.yaml", "cenote.yaml.bak", "cenote.example.yaml", "note.yml", "remote.yml"):
        (site.home / name).touch()
    assert run(site, config=None) == 1


@pytest.mark.parametrize(
    ("name", "folder"), [("default", "."), ("default", "HR"), ("default", ".."), ("acme", "HR")]
)
def test_a_folder_at_in_or_around_a_source_with_rules_is_refused(site, name, folder):
    site.configure(**RULES)
    with pytest.raises(RefusedError, match="has files of acme"):
        run(site, name, folder)
    assert organizations_in(site.lake) == []
    assert run(site, "acme", ".") == 1


def test_a_folder_is_refused_only_where_it_would_skip_a_sidecar(site):
    restrict(site, "sidecar")
    assert run(site) == run(site, "whole", ".") == run(site, "part", "HR") == 1
    with pytest.raises(RefusedError, match=r"HR/_meta\.yaml limits"):
        run(site, "default", "HR/2031")
    site.write("HR/2031/_meta.yaml", "acl: [hr]")
    assert run(site, "default", "HR/2031") == 1


def test_a_remembered_folder_that_is_restricted_later_is_refused_but_can_be_retired(site):
    run(site, "default", ".")
    site.configure(**RULES)
    with pytest.raises(RefusedError, match="purge --all"):
        run(site, "default")
    with open_revision(site.project, "default") as revision:
        assert purge_organization(revision).version == 2


@pytest.mark.parametrize(
    ("way", "was_run", "leaves_folder"),
    [("rule", True, False), ("rule", False, False), ("sidecar", True, False), ("rule", True, True)],
)
def test_a_renamed_organization_is_refused_until_it_has_an_entry(site, way, was_run, leaves_folder):
    restrict(site, way)
    if was_run:
        run(site)
    site.source.rename(site.source.with_name("acme-ltd"))
    if leaves_folder:
        site.source.mkdir()
    with pytest.raises(RefusedError, match="may be acme under another name"):
        run(site, "acme-ltd")
    assert "acme-ltd" not in organizations_in(site.lake)
    Site(site.home, "acme-ltd").configure(**RULES)
    assert run(site, "acme-ltd") == 1


def test_a_new_organization_needs_no_entry_while_no_restricted_folder_is_gone(site):
    restrict(site, "sidecar")
    run(site)
    (left := site.sibling("open")).write("a.md", prose("a"))
    left.run()
    shutil.rmtree(left.source)
    Lake(site.lake).store("stored", Document("note", prose("n")), acl=["hr"])
    site.sibling("new").write("a.md", prose("b"))
    assert run(site, "new") == 1
