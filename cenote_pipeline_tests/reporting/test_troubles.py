"""`status --check`, and the troubles behind it."""

import json
import pickle
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from cenote_pipeline.cli import command
from cenote_pipeline.errors import ConfigurationError, RefusedError, Remedy, in_dagster, message_of
from cenote_pipeline.lake.attempts import (
    Progress,
    amend_attempt,
    ending_of,
    forget_names,
    note_failure,
)
from cenote_pipeline.lake.retention import drop_versions
from cenote_pipeline.pipeline.revisions.purge import purge_organization
from cenote_pipeline.reporting.status import describe_status
from cenote_pipeline_tests.sites import Site, prose


@pytest.fixture
def site(site):
    site.write("HR/a.md", prose("a"))
    site.configure(rules=[{"match": "HR/", "acl": ["hr"]}])
    site.run()
    return site


def check(site, *more):
    """The exit code, and what it says."""
    arguments = ["status", "--check", "--config", site.project.config, *more]
    options = {"env": site.environment, "standalone_mode": False, "catch_exceptions": False}
    done = CliRunner().invoke(command, list(map(str, arguments)), **options)
    return done.return_value, done.stdout


def test_only_the_run_that_brings_a_failed_file_gives_4(site):
    assert check(site) == (0, "All is well in 1 organization.\n")
    site.write("b.pdf", "%PDF-1.4 cut")
    site.run()
    assert check(site) == (4, "acme: Newly failed: b.pdf (corrupt).\n")
    site.write("c.md", prose("c"))
    site.run()
    assert check(site)[0] == 0
    (site.source / "b.pdf").unlink()
    site.write("d.pdf", "%PDF-1.4 cut too")
    site.run()
    assert check(site) == (4, "acme: Newly failed: d.pdf (corrupt).\n")


def test_a_new_failed_file_is_known_even_if_one_version_is_kept(site):
    for name, code in (("b.pdf", 4), ("c.md", 0)):
        site.write(name, "%PDF-1.4 cut" if code else prose("c"))
        site.run()
        with site.store.lock():
            drop_versions(site.store, 1)
        assert check(site)[0] == code


def test_one_refused_organization_gives_3_until_it_runs_well(site):
    (other := Site(site.home, "globex")).write("b.pdf", "%PDF-1.4 cut")
    other.run()
    site.write("_meta.yaml", "acl: [")
    with pytest.raises(RefusedError):
        site.run()
    code, printed = check(site, "--json")
    assert code == 3 and "was refused" in json.loads(printed)[0]["troubles"][0]
    site.write("_meta.yaml", "{}")
    site.run()
    assert check(site)[0] == 4


def test_a_run_that_left_no_row_gives_3_but_one_that_is_going_on_does_not(site):
    with site.store.lock():
        amend_attempt(site.store, running="one")
        assert check(site)[0] == 0
    assert check(site)[0] == 3 and "killed" in check(site)[1]
    assert "killed" in describe_status(site.project, "acme")["troubles"][0]
    error = ConfigurationError("cenote.yaml, line 1: no.")
    note_failure(site.store, ending_of(site.store, "two", datetime.now(UTC), error))
    assert check(site) == (3, "acme: The last run failed. cenote.yaml, line 1: no.\n")
    assert describe_status(site.project, "acme")["last_run"]["message"] == str(error)
    site.run()
    amend_attempt(site.store, sql_mirror=Progress(fault=("It is down.",)))
    assert check(site) == (3, "acme: The SQL mirror is behind. It is down.\n")


@pytest.mark.parametrize("left", ["", '{"run_id": "x", "is_over": true, "error": "Old."}'])
def test_without_todays_record_the_statistics_tell_of_the_last_run(site, left):
    (site.state / "attempt.json").write_text(left)
    assert check(site)[0] == 0
    site.write("_meta.yaml", "acl: [")
    with pytest.raises(RefusedError):
        site.run()
    said = check(site)
    (site.state / "attempt.json").write_text(left)
    assert check(site) == said and said[0] == 3 and "succeeded" not in said[1]


@pytest.mark.both_lakes
def test_forgotten_names_leave_the_record_and_the_statistics(site):
    sidecar = site.write("HR/Quillon (2).md.meta.yaml", "acl: [")
    with pytest.raises(RefusedError, match="Quillon"):
        site.run()
    sidecar.unlink()
    with site.store.lock():
        forget_names(site.store, ["HR/Quillon (2).md", "HR/val"])
    assert site.files_holding("Quillon") == []
    message = site.table("statistics")["message"].drop_nulls().item()
    assert message.startswith("[purged].meta.yaml") and "not valid" in message
    assert message in check(site)[1]


def test_a_held_list_gives_3(site):
    (site.source / "HR").rename(site.source / "People")
    site.run()
    code, printed = check(site)
    assert code == 3 and "Held: People/a.md" in printed


def test_silence_gives_3_unless_the_organization_is_retired(site):
    assert check(site, "--max-age", "1h")[0] == 0
    assert "No run has succeeded since" in check(site, "--max-age", "0s")[1]
    site.revise(purge_organization)
    assert check(site, "--max-age", "0s")[0] == 0
    Site(site.home, "newcomer")
    assert check(site) == (3, "newcomer: No run has succeeded yet.\n")


def test_an_age_without_a_unit_is_wrong_usage(site):
    with pytest.raises(ConfigurationError, match="26h"):
        check(site, "--max-age", "26")


@pytest.mark.parametrize("remedy", Remedy)
def test_dagster_words_each_remedy_in_its_own_terms_and_leaves_a_files_name_alone(remedy):
    error = pickle.loads(pickle.dumps(RefusedError("a --rebuild {0}.md is gone.", remedy)))
    assert str(error) == f"a --rebuild {{0}}.md is gone. {remedy}"
    name, advice = in_dagster(message_of(error), "acme").split(" is gone. ")
    assert name == "a --rebuild {0}.md"
    assert "--" not in advice
    assert "cenote-pipeline" not in advice
