import json

import pytest
from click.testing import CliRunner

from cenote_pipeline.cli import command
from cenote_pipeline_tests.sites import Site, prose


@pytest.fixture
def part(site):
    """A damaged part of acme, beside a sound organization."""
    for own in (site, Site(site.home, "zeta")):
        own.write("a.md", prose("a"))
        own.run()
    for table in ("documents", "catalogue", "chunks"):
        (part,) = site.parts(table)
        part.chmod(0o644)
        part.write_bytes(part.read_bytes() + b"x")
    return part


def call(site, *arguments):
    runner = CliRunner(env=site.environment)
    return runner.invoke(command, arguments, standalone_mode=False, catch_exceptions=False)


def test_verify_names_each_damaged_file_and_the_way_out(site, part):
    done = call(site, "verify")
    assert done.return_value == 3 and "acme: 3 files damaged" in done.stdout
    assert "--rebuild" in done.stdout and "zeta: no damage in 1 version." in done.stdout
    acme, zeta = json.loads(call(site, "verify", "--json").stdout)
    assert str(part) in acme["damaged"] and zeta == {"organization": "zeta", "damaged": []}
    assert call(site, "verify", "--organization", "zeta").return_value == 0


@pytest.mark.parametrize("words", ["status", "search crane", "changes", "gc", "plan", "report"])
def test_a_command_goes_past_a_damaged_organization(site, part, words, monkeypatch):
    monkeypatch.chdir(site.home)
    done = call(site, *words.split())
    assert done.return_value == 3 and "is damaged" in done.output and "zeta" in done.stdout


def test_a_run_goes_past_it_and_a_rebuild_mends_it(site, part):
    Site(site.home, "zeta").write("_meta.yaml", "acl: [hr]")
    (site.lake / "_state/format.json").write_text("")
    done = site.cli("run", "--json")
    acme, zeta = json.loads(done.stdout)
    assert (done.returncode, zeta["version"]) == (3, 2) and "is damaged" in acme["error"]
    done = site.cli("run", "--rebuild")
    assert done.returncode == 4 and str(part) in done.stderr
    assert "Held: a.md: not published, since its last list is not known" in done.stderr
    assert site.cli("run", "--allow-widening").returncode == 0
    assert call(site, "verify").return_value == 0
