"""The migration from format 1, on the lake that the first release wrote."""

import itertools
import json
import os
import shutil

import polars as pl
import pytest

from cenote_pipeline import Lake
from cenote_pipeline.errors import DamageError
from cenote_pipeline.lake.checksums import checksum_in
from cenote_pipeline.lake.consumers import acknowledged
from cenote_pipeline.lake.schemas import SCHEMAS, TABLES
from cenote_pipeline.lake.storage import files
from cenote_pipeline.lake.upgrade import needs_upgrade, upgrade_lake
from cenote_pipeline.lake.verification import verify
from cenote_pipeline.pipeline.run import Request
from cenote_pipeline.reporting.planning import plan_run
from cenote_pipeline.reporting.report import write_report
from cenote_pipeline.reporting.search import search_chunks
from cenote_pipeline.reporting.status import describe_status
from cenote_pipeline_tests.release.old_lakes import MANUAL, NAME, unpack
from cenote_pipeline_tests.sites import Site


class Killed(BaseException):
    """Not an `Exception`, so that nothing handles it."""


@pytest.fixture
def site(tmp_path):
    return unpack(1, tmp_path)


@pytest.fixture
def other(site):
    """A second organization, with the same files."""
    other = Site(site.home, "other")
    shutil.copytree(site.state, other.state)
    for table in TABLES:
        shutil.copytree(site.table_folder(table), other.table_folder(table))
    return other


def columns_of(site, table):
    """Each set of columns that a glob over the table meets."""
    return {tuple(pl.read_parquet_schema(file)) for file in (site.lake / table).glob("*/*.parquet")}


def contents(site):
    lake = Lake(site.lake)
    return [lake.query(NAME, version=number).rows() for number in (1, 2, 3)], acknowledged(
        site.store
    )


def test_one_run_upgrades_every_organization_and_keeps_the_folders_modes(site, other):
    identity = json.loads((site.lake / "_state/format.json").read_text())["id"]
    (site.lake / "chunks").chmod(0o750)
    other.table_folder("chunks").chmod(0o700)
    site.run()
    for table in TABLES:
        assert columns_of(site, table) == {tuple(SCHEMAS[table])}
    assert all(checksum_in(file.name) for file in other.state.glob("[ptc]*/**/*.parquet"))
    assert verify(site.store) == verify(other.store) == []
    assert (site.store.versions(), other.store.versions()) == ([1, 2, 3, 4], [1, 2, 3])
    assert json.loads((site.lake / "_state/format.json").read_text())["id"] == identity
    modes = [f.stat().st_mode & 0o777 for f in (site.lake / "chunks", other.table_folder("chunks"))]
    assert modes == [0o750, 0o700]


def test_the_next_run_gives_the_rows_of_a_new_lake(site, tmp_path):
    site.run()
    shutil.copytree(site.source, (new := Site(tmp_path / "new", NAME)).source, dirs_exist_ok=True)
    new.run()
    is_from_a_file = ~pl.col("source_path").is_in([MANUAL, "note.md"])
    assert site.chunks().filter(is_from_a_file).equals(new.chunks())
    old, fresh = (
        own.table("documents").filter(is_from_a_file).drop("duration_ms") for own in (site, new)
    )
    assert old.equals(fresh) and site.run()["outcome"] == "unchanged"


@pytest.mark.parametrize("can_swap", [True, False])
def test_a_kill_at_any_write_loses_nothing_and_the_next_writer_goes_on(site, monkeypatch, can_swap):
    def dying(real):
        def call(*arguments, **options):
            # Without a swap, the only new moments are those between the renames of folders.
            counts = os.path.exists if can_swap else os.path.isdir
            if counts(arguments[0]) and next(writes) >= first:
                raise Killed
            return real(*arguments, **options)

        return call

    before, runs = contents(site), site.table("statistics")["run_id"]
    shutil.copytree(site.lake, saved := site.home / "saved")
    if not can_swap:
        monkeypatch.setattr(files, "_exchange", lambda *_: False)
    calls = [(os, "replace"), (os, "unlink"), (files, "_exchange")]
    for first in itertools.count():
        shutil.rmtree(site.lake)
        shutil.copytree(saved, site.lake)
        writes = itertools.count()
        try:
            with monkeypatch.context() as patch:
                for owner, name in calls:
                    patch.setattr(owner, name, dying(getattr(owner, name)))
                upgrade_lake(site.store, lambda _: None)
            break
        except Killed:
            pass
        assert contents(site) == before, first
        assert not can_swap or all(len(columns_of(site, table)) == 1 for table in TABLES)
        upgrade_lake(site.store, lambda _: None)
        assert contents(site) == before and verify(site.store) == [], first
        assert site.table("statistics")["run_id"].equals(runs) and not needs_upgrade(site.store)
        assert all(columns_of(site, table) == {tuple(SCHEMAS[table])} for table in TABLES)
    assert first > (50 if can_swap else 9)


def test_what_only_looks_works_on_format_1_and_leaves_it_so(site):
    def state():
        found = (f for f in site.lake.rglob("*") if f.is_file() and f.stem != "consumers")
        return {file: file.read_bytes() for file in found}

    before = state()
    assert verify(site.store) == [] and search_chunks(site.store, "cargo", 1)
    assert describe_status(site.project, NAME)["consumers"] == {"embedder": 1}
    assert plan_run(site.project, NAME, Request({"workers": 1}))["chunks"] > 0
    assert write_report([site.store], site.home / "report.html", 1, ())[0]["chunks"] > 0
    lake = Lake(site.lake)
    lake.acknowledge(NAME, "embedder", lake.changes(NAME, "embedder").version)
    assert state() == before
    assert json.loads((site.state / "consumers.json").read_text())["embedder"]["acknowledged"] == 3


def test_the_upgrade_does_not_vouch_for_damage_that_was_there(site, other):
    pack = max(site.state.glob("texts/*"))
    pack.write_bytes(pack.read_bytes().replace(b"never", b"newer"))
    (part,) = site.parts("documents")
    part.chmod(0o644)
    part.write_bytes(b"")
    assert len(verify(site.store)) == 2
    with pytest.raises(DamageError, match=part.name):
        site.store.scan_parts([part.name], "documents")
    other.run(allow_deletes=True)
    assert len(verify(site.store)) == 2 and len(columns_of(site, "documents")) == 1
    with pytest.raises(DamageError, match=r"text of note\.md, which"):
        site.run(rebuild=True)


def test_an_organization_that_is_restored_from_an_older_back_up_is_upgraded_too(site):
    shutil.copytree(site.state, saved := site.home / "saved")
    site.run()
    shutil.rmtree(site.state)
    shutil.copytree(saved, site.state)
    assert needs_upgrade(site.store)
    assert site.run()["version"] == 4 and verify(site.store) == []
