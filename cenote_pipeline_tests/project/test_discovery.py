import pytest

from cenote_pipeline import ConfigurationError
from cenote_pipeline.pipeline.run import Request, open_run
from cenote_pipeline.project.discovery import Project
from cenote_pipeline_tests.sites import prose


def test_a_flag_beats_the_file_which_beats_the_environment(site, monkeypatch):
    for name in ("CHUNK_SIZE", "MIN_CHUNK_SIZE", "MERGE_BELOW"):
        monkeypatch.setenv(f"CENOTE_{name}", "30")
    site.configure(settings={"chunk_size": 200, "min_chunk_size": 20})
    with open_run(site.project, "acme", Request({"chunk_size": 100})) as run:
        found = run.settings
    assert (found.chunk_size, found.min_chunk_size, found.merge_below) == (100, 20, 30)
    assert found.chunk_overlap == "15%"
    assert site.project.entry("other").settings_with({}).chunk_size == 30


def test_the_file_is_the_named_one_or_else_that_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Project.locate().config is None
    (tmp_path / "cenote.yaml").touch()
    assert Project.locate().config == tmp_path / "cenote.yaml"
    monkeypatch.setenv("CENOTE_CONFIG", "other.yaml")
    assert Project.locate().config == tmp_path / "other.yaml"
    with pytest.raises(ConfigurationError, match=r"named\.yaml cannot be read"):
        Project.locate(config="named.yaml").names()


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


def test_a_forgotten_config_does_not_open_what_its_rules_closed(site):
    site.write("a.md", prose("a"))
    site.configure(rules=[{"match": "*", "acl": ["hr"]}])
    site.run()
    forgetful = Project(site.lake, site.home / "raw")
    with (
        pytest.raises(ConfigurationError, match="--config"),
        open_run(forgetful, "acme", Request()),
    ):
        pass
    (site.home / "cenote.yaml").unlink()
    site.run()
    assert site.chunks()["acl"].list.len().sum() == 0
