"""How a source's own lists meet sidecars, rules, members, last good texts and rollbacks."""

import errno
import os

import pytest

from cenote_pipeline import ConfigurationError, Lake
from cenote_pipeline.errors import OutageError, Remedy
from cenote_pipeline.pipeline.access.remarks import FROM_SOURCE, held_lists, warning_lines
from cenote_pipeline.pipeline.changed_files import has_same_files
from cenote_pipeline.pipeline.revisions.rollback import roll_back
from cenote_pipeline.sources.drive import LocalDrive
from cenote_pipeline_tests.disks import ME, OTHER_ACL, open_folder, set_acl
from cenote_pipeline_tests.pipeline.access.drives import held, lists, move, write
from cenote_pipeline_tests.readers.containers.files import zip_of
from cenote_pipeline_tests.sites import Site, prose

HR, SALES = 60001, 60002
SOURCE = {"s": {"path": "raw/acme", "permissions": True}}


def names(*gids):
    return [*(f"group:{gid}" for gid in gids), ME]


def share(site, path, *gids):
    set_acl(site.source / path, groups=dict.fromkeys(gids, 5))


@pytest.fixture
def site():
    with open_folder() as home:
        write(site := Site(home), "hr/a.md", "open/b.md")
        share(site, "hr", HR)
        site.configure(sources=SOURCE)
        site.run()
        yield site


def test_a_change_at_the_source_is_noticed_and_needs_no_flag_and_no_reading(site):
    site.write("hr/box.zip", zip_of({"m.md": prose("m", 1)}))
    site.run()
    assert lists(site) == {
        "s/open/b.md": [],
        "s/hr/a.md": names(HR),
        "s/hr/box.zip!/m.md": names(HR),
    }
    assert has_same_files(site.project.organization("acme"), site.store, site.store.live())
    share(site, "hr", HR, SALES)
    assert not has_same_files(site.project.organization("acme"), site.store, site.store.live())
    move(site, "hr/a.md", "open/a.md")
    assert site.run()["documents_extracted"] == 0 and not held(site)
    assert (lists(site)["s/open/a.md"], lists(site)["s/hr/box.zip!/m.md"]) == ([], names(HR, SALES))


def test_a_file_whose_permissions_are_unknown_loses_its_text_until_they_are_back(site):
    os.setxattr(site.source / "hr/a.md", OTHER_ACL, b"")
    site.run()
    row = site.document("s/hr/a.md")
    assert (row["error_code"], row["acl"], list(lists(site))) == ("no_acl", None, ["s/open/b.md"])
    assert Lake(site.lake).query("acme", version=1, groups=names(HR)).height == 1
    os.removexattr(site.source / "hr/a.md", OTHER_ACL)
    site.run()
    assert lists(site)["s/hr/a.md"] == names(HR)


def test_a_folder_that_cannot_be_listed_keeps_no_old_reader(site, monkeypatch):
    def refuse(drive, folder):
        if folder == "hr/":
            raise PermissionError(errno.EACCES, "Permission denied")
        return entries(drive, folder)

    entries = LocalDrive.entries
    monkeypatch.setattr(LocalDrive, "entries", refuse)
    site.run()
    assert list(lists(site)) == ["s/open/b.md"]


def test_a_last_good_text_loses_readers_and_gains_none(site):
    site.write("hr/a.md", "%PDF-1.4 cut short")
    share(site, "hr", SALES)
    site.run()
    assert lists(site)["s/hr/a.md"] == [ME]
    site.write("hr/a.md", prose("mended", 1))
    site.run()
    assert lists(site)["s/hr/a.md"] == names(SALES) and not held(site)


def test_a_rollback_gives_only_what_the_source_gives_today_and_gave_then(site):
    site.write("hr/a.md", prose("cleared", 1))
    share(site, "hr", SALES)
    (site.source / "open/b.md").unlink()
    site.run()
    site.revise(roll_back, 1)
    assert lists(site) == {"s/hr/a.md": [ME]}


def test_a_rollback_while_the_source_is_away_deletes_nothing(site):
    before = lists(site)
    site.write("hr/a.md", prose("edited", 1))
    site.run()
    site.source.rename(site.home / "away")
    site.revise(roll_back, 1)
    assert lists(site) == before


def test_a_rollback_while_the_source_is_away_brings_no_deleted_file_back(site):
    (site.source / "open/b.md").unlink()
    site.run()
    site.source.rename(site.home / "away")
    site.revise(roll_back, 1)
    assert lists(site) == {"s/hr/a.md": names(HR)}


def test_a_sidecar_labels_but_opens_nothing_and_one_that_restricts_holds(site):
    site.write("hr/_meta.yaml", "acl: []\ndepartment: People")
    site.write("open/_meta.yaml", "acl: [hr]")
    write(site, "open/new.md")
    site.run()
    assert lists(site) == {"s/hr/a.md": names(HR), "s/open/b.md": []}
    assert site.document("s/hr/a.md")["department"] == "People" and "s/open/new.md" in held(site)
    (site.source / "open/_meta.yaml").unlink()
    site.run()
    assert not held(site)


def test_no_hold_advises_a_list_that_would_not_apply(site):
    site.write("open/_meta.yaml", "acl: [hr]")
    site.write("own.md", "---\nacl: [hr]\n---\n" + prose("own", 1))
    site.write("hr/a.md", "%PDF-1.4 cut short")
    share(site, "hr", HR, SALES)
    site.run(), site.run()
    lines = warning_lines(held_lists(site.store, site.store.live()), {})
    assert [line.count(FROM_SOURCE) for line in lines] == [1, 1, 1]
    assert all(line.endswith(Remedy.REMOVE_ACL) for line in lines)


def test_a_share_that_goes_away_while_its_lists_are_read_deletes_nothing(site, monkeypatch):
    def time_out(path):
        raise OSError(errno.ETIMEDOUT, "Connection timed out")

    monkeypatch.setattr(os, "listxattr", time_out)
    with pytest.raises(OutageError):
        site.run(allow_deletes=True)


def test_a_link_has_only_those_who_can_reach_its_target(site):
    (site.source / "open/link.md").symlink_to("../hr/a.md")
    site.run()
    assert lists(site)["s/open/link.md"] == names(HR)


@pytest.mark.parametrize("rules", [[], [{"match": "*", "acl": ["staff"]}]])
def test_losing_the_key_opens_nothing(site, rules):
    site.configure(sources={"s": "raw/acme"}, rules=rules)
    write(site, "hr/new.md")
    site.run()
    assert all(acl == names(HR) for path, acl in lists(site).items() if "/hr/" in path)


def test_a_file_that_is_replaced_after_the_listing_does_not_get_its_readers(site, monkeypatch):
    def swap_then_read(drive, path):
        site.write(path, prose("private", 2)).chmod(0o600)
        return read(drive, path)

    read = LocalDrive.read
    write(site, "open/new.md")
    monkeypatch.setattr(LocalDrive, "read", swap_then_read)
    site.run()
    assert "private" not in "".join(site.chunks()["content"])


@pytest.mark.parametrize(
    "entry",
    [
        {"rules": [{"match": "*", "acl": ["staff"]}]},
        {"rules": [{"match": ["wiki/", "s/hr/"], "acl": []}]},
        {"records": [{"match": "*.jsonl", "text": "body", "acl": "groups"}]},
    ],
)
def test_a_second_list_for_such_a_source_is_an_error(site, entry):
    site.configure(sources=SOURCE | {"wiki": "wiki"}, **entry)
    with pytest.raises(ConfigurationError, match=r"line \d+: .* start the pattern with wiki/"):
        site.run()


def test_a_file_of_such_a_source_can_be_explained(site):
    done = site.cli("explain", site.source / "hr/a.md", "--organization", "acme")
    assert "Part 1 of hr/a.md" in done.stdout, done.stdout + done.stderr


def test_another_source_keeps_its_rules(site):
    write(site, "wiki/c.md", "../../wiki/d.md")
    site.configure(sources=SOURCE | {"wiki": "wiki"}, rules=[{"match": "wiki/", "acl": ["staff"]}])
    site.run()
    assert (lists(site)["s/wiki/c.md"], lists(site)["wiki/d.md"]) == ([], ["staff"])


def test_a_new_file_takes_no_readers_from_a_held_neighbour(site):
    site.write("hr/a.md", "%PDF-1.4 cut short")
    share(site, "hr", HR, SALES)
    site.write("hr/own.md", prose("own", 1)).chmod(0o600)
    site.run()
    assert (held(site), lists(site)["s/hr/own.md"]) == (["s/hr/a.md"], [ME])
