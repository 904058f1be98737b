import os
import random
import struct
import subprocess

import pytest

from cenote_pipeline.sources.permissions import disk
from cenote_pipeline.sources.permissions.disk import Disk
from cenote_pipeline_tests.disks import ME, OTHER_ACL, open_folder, set_acl

ANN, BOB, HR, SALES = 60011, 60012, 60001, 60002


@pytest.fixture
def file():
    with open_folder() as home:
        (file := home / "share" / "hr" / "a.md").parent.mkdir(parents=True)
        file.write_text("a")
        yield file


def readers(file, reader=None):
    found = (reader or Disk()).readers(str(file), file.stat())
    return found if found is None else set(found)


@pytest.fixture
def accounts(monkeypatch):
    """This machine's accounts, with Ann in both groups and Bob in sales."""
    known, real = {ANN: {HR, SALES}, BOB: {SALES}}, disk._account
    monkeypatch.setattr(disk, "_account", lambda u: (str(u), known[u]) if u in known else real(u))
    monkeypatch.setattr(disk, "_members", lambda gid: [u for u in known if gid in known[u]])
    return known


@pytest.mark.parametrize(
    ("folder", "own", "expected"),
    [
        (None, None, set()),
        (None, {}, {ME}),
        (None, {"owner": 0}, None),
        ({"groups": {HR: 1}}, None, {ME, f"group:{HR}"}),
        ({"groups": {HR: 4}}, None, {ME}),
        (None, {"users": {BOB: 4}, "groups": {HR: 4}}, {ME, f"user:{BOB}", f"group:{HR}"}),
        (None, {"users": {BOB: 4}, "groups": {HR: 4}, "mask": 2}, {ME}),
        ({"groups": {HR: 1}}, {"groups": {SALES: 4}}, {ME, f"user:{ANN}"}),
        (None, {"users": {ANN: 0}, "groups": {SALES: 4}}, {ME, f"user:{BOB}"}),
        (None, {"users": {BOB: 0}, "groups": {HR: 4}}, {ME, f"group:{HR}"}),
        (None, {"groups": {SALES: 0}, "others": 4}, {ME}),
    ],
)
def test_a_file_has_the_readers_who_pass_every_folder(file, accounts, folder, own, expected):
    for place, acl in {file.parents[1]: folder, file: own}.items():
        if acl is not None:
            set_acl(place, **acl)
    assert readers(file) == expected


def test_a_mode_names_the_owner_and_the_group(file):
    file.chmod(0o640)
    assert readers(file) == {ME, f"group:{file.group()}"}


def test_a_list_of_another_kind_or_a_made_up_mode_gives_no_reader(file):
    mounted = Disk()
    mounted._kinds[str(file.parents[1])] = "cifs"
    assert readers(file, mounted) is None
    os.setxattr(file.parent, OTHER_ACL, b"")
    assert readers(file) is None


@pytest.mark.parametrize(("third", "expected"), [("EVERYONE@", set()), ("ann@acme.com", None)])
def test_on_nfs_4_only_a_list_that_equals_the_mode_counts(file, monkeypatch, third, expected):
    monkeypatch.setattr(disk, "_NFS4_ACL", "user.nfs4_acl")
    names = [b"OWNER@", b"GROUP@", third.encode()]
    entries = (struct.pack(">4I", 0, 0, 1, len(n)) + n + bytes(-len(n) % 4) for n in names)
    os.setxattr(file, "user.nfs4_acl", struct.pack(">I", 3) + b"".join(entries))
    assert readers(file) == expected


def test_whoever_is_named_can_read_the_file_by_the_kernels_word(file, accounts):
    if os.geteuid():
        pytest.skip("Only root can read as another user.")
    chance, files = random.Random(0), []
    people = accounts | {60013: {HR}, 60014: set(), 60015: {HR, SALES}}

    def some(numbers, needed):
        chosen = chance.sample(numbers, chance.randint(0, 2))
        return {number: chance.choice([0, needed, needed]) for number in chosen}

    for number in range(400):
        (own := file.parent / str(number) / "a.md").parent.mkdir()
        own.write_text("a"), files.append(own)
        for place, needed in ((own.parent, 1), (own, 4)):
            os.chown(place, chance.choice(list(people)), chance.choice([HR, SALES]))
            rights = {key: chance.choice([0, 7, 7]) for key in ("owner", "group", "mask", "others")}
            set_acl(place, some(list(people), needed), some([HR, SALES], needed), **rights)
    lists, named = {str(own): readers(own) for own in files}, 0
    for uid, gids in people.items():
        person = {"user": uid, "group": 60099, "extra_groups": gids, "cwd": "/"}
        done = subprocess.run(["grep", "-ls", "a", *lists], capture_output=True, **person)
        names = {f"user:{uid}", *(f"group:{gid}" for gid in gids)}
        listed = {path for path, acl in lists.items() if acl == set() or names & (acl or set())}
        assert listed <= set(done.stdout.decode().split())
        named += len(listed)
    assert named > 300
