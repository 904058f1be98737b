from dataclasses import replace

import pytest

from cenote_pipeline import ConfigurationError, Document, Lake
from cenote_pipeline.pipeline.run import Request, open_run
from cenote_pipeline.project.discovery import Project
from cenote_pipeline.reporting.status import describe_status
from cenote_pipeline_tests.sites import prose


def test_a_flag_beats_the_file_which_beats_the_environment(site, monkeypatch):
    for name, value in (("CHUNK_SIZE", "300"), ("MIN_CHUNK_SIZE", "30"), ("MERGE_BELOW", "30")):
        monkeypatch.setenv(f"CENOTE_{name}", value)
    site.configure(settings={"chunk_size": 200, "min_chunk_size": 20})
    with open_run(site.project, "acme", Request({"chunk_size": 100})) as run:
        found = run.settings
    assert (found.chunk_size, found.min_chunk_size, found.merge_below) == (100, 20, 30)
    assert found.chunk_overlap == "15%"
    assert site.project.entry("other").settings_with({}).chunk_size == 300


def test_the_file_is_the_named_one_or_else_that_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project = Project.locate()
    assert project.config_file is None
    (tmp_path / "cenote.yaml").touch()
    assert project.config_file == tmp_path / "cenote.yaml"
    monkeypatch.setenv("CENOTE_CONFIG", "other.yaml")
    assert Project.locate().config_file == tmp_path / "other.yaml"
    with pytest.raises(ConfigurationError, match=r"named\.yaml cannot be read"):
        Project.locate(config="named.yaml").names()


def test_a_lake_object_obeys_a_file_that_is_written_later(site, monkeypatch):
    monkeypatch.chdir(site.home)
    lake = Lake(site.lake)
    monkeypatch.chdir(site.source)
    site.configure(settings={"chunk_size": 77})
    lake.store("acme", Document("note", prose("n")), acl=[])
    assert site.store.live().settings["chunk_size"] == 77


def test_organizations_are_the_folders_and_the_entries(site):
    for name in ("globex", ".git", "_templates"):
        (site.home / "raw" / name).mkdir()
    (site.home / "raw" / "README.md").touch()
    (site.home / "cenote.yaml").write_text("organizations: {initech: {sources: {a: docs}}}")
    assert site.project.names() == ["acme", "globex", "initech"]


def test_the_file_may_not_lie_inside_a_source(site):
    site.configure(sources={"all": "."})
    with pytest.raises(ConfigurationError, match="Move it out"):
        site.run()


def test_a_folder_argument_does_not_replace_configured_sources(site):
    site.configure(sources={"a": "raw/acme"})
    project = Project.locate(site.lake, None, site.home / "cenote.yaml", str(site.source), "acme")
    with pytest.raises(ConfigurationError, match="Leave the folder out"):
        project.organization("acme")


def test_a_lost_or_forgotten_config_does_not_open_what_its_rules_closed(site):
    site.write("a.md", prose("a"))
    site.configure(rules=[{"match": "*", "acl": ["hr"]}])
    site.run()
    (site.home / "cenote.yaml").rename(site.home / "renamed.yaml")
    with pytest.raises(ConfigurationError, match="--config"):
        site.run()
    assert describe_status(site.project, "acme")["version"] == 1

    def open_with(name):
        with open_run(replace(site.project, config=site.home / name), "acme", Request()):
            pass

    (other := site.home / "other.yaml").write_text("organizations: {globex: {}}")
    with pytest.raises(ConfigurationError, match="has no entry") as refusal:
        open_with("other.yaml")
    other.write_text(str(refusal.value).split("`")[1])
    open_with("other.yaml")
    open_with("renamed.yaml")
    (site.home / "cenote.yaml").write_text("{}")
    site.run()
    assert site.chunks()["acl"].unique().to_list() == [["hr"]]
    site.run(allow_widening=True)
    assert site.chunks()["acl"].list.len().sum() == 0
    (site.home / "cenote.yaml").unlink()
    site.run()


def test_another_spelling_of_a_source_does_not_hide_that_the_file_is_in_it(site):
    site.write("cenote.yaml", "")
    (site.home / "alias").symlink_to(site.source)
    with pytest.raises(ConfigurationError, match="Move it out"):
        replace(site.project, config=site.home / "alias/cenote.yaml").organization("acme")


def test_a_tokenizers_file_starts_at_the_config_or_where_the_flag_was_given(site, monkeypatch):
    site.configure(settings={"tokenizer": "own.json"})
    monkeypatch.chdir(site.source)
    for given, expected in [
        (None, site.home / "own.json"),
        ("flag.json", site.source / "flag.json"),
        ("owner/model", "owner/model"),
    ]:
        with open_run(site.project, "acme", Request({"tokenizer": given})) as run:
            assert run.settings.tokenizer == str(expected)
