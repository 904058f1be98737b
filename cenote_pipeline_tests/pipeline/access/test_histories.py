"""Whatever happens to files, sidecars and rules, no text has a reader that nobody gave it.

The model knows each text by a word of its own, and works out its readers from the folder alone.
"""

import json
import re
import tempfile
from pathlib import Path

import polars as pl
import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test
from polars.testing import assert_frame_equal

from cenote_pipeline import Lake, RefusedError
from cenote_pipeline.lake.retention import drop_versions
from cenote_pipeline.pipeline.revisions.kept_texts import open_revision
from cenote_pipeline.pipeline.revisions.purge import purge_document
from cenote_pipeline.pipeline.revisions.rollback import roll_back
from cenote_pipeline_tests.readers.containers.files import tar_of
from cenote_pipeline_tests.sites import BucketSite, Site, prose

EVERYONE = frozenset({"hr", "sales", "staff", "visitors"})
FOLDERS = ["hr", "sales", "open"]
WORD = re.compile(r"TEXT\d+X")

folders, picks = st.sampled_from(FOLDERS), st.integers(0, 11)
paths = st.tuples(folders, st.sampled_from(["/a.md", "/b.md"])).map("".join)
acls = st.lists(st.sampled_from(["hr", "sales", "staff"]), unique=True, max_size=2)
EDITS = {
    "write": (paths,),
    "move": (picks, paths),
    "copy": (picks, paths),
    "link": (picks, paths),
    "corrupt": (picks,),
    "empty": (picks,),
    "delete": (picks,),
    "reuse_name": (picks, paths, st.booleans()),
    "rename_folder": (folders,),
    "label": (folders, acls),
    "set_rule": (folders, st.none() | acls),
    "exclude": (st.none() | folders,),
}
edits = st.one_of(st.tuples(st.just(name), *values) for name, values in EDITS.items())


def readers(acl):
    return frozenset(acl) or EVERYONE


class Drive:
    """What people do to a source and its `cenote.yaml`, and whom each place is meant for."""

    def __init__(self, site):
        self.site, self.texts, self.rules, self.excluded = site, 0, {"hr": ["hr"]}, None
        self.label("sales", ["sales"])
        self.configure()

    def write(self, path):
        self.texts += 1
        text = prose(f"TEXT{self.texts}X", 1, 2)
        # Every third text is a member. A tar is known by its bytes, and can be handled as text.
        self._put(path, text if self.texts % 3 else tar_of({"member.md": text}).decode())

    def move(self, pick, path):
        for file in self._file(pick):
            text = file.read_text()
            file.unlink()
            self._put(path, text)

    def copy(self, pick, path):
        for file in self._file(pick):
            self._put(path, file.read_text())

    def link(self, pick, path):
        for file in self._file(pick):
            if (link := self.site.source / path) != file:
                self._put(path, "").unlink()
                link.symlink_to(file)

    def corrupt(self, pick):
        for file in self._file(pick):
            file.write_text("%PDF-1.4 cut short")

    def empty(self, pick):
        for file in self._file(pick):
            file.write_text("")

    def delete(self, pick):
        for file in self._file(pick):
            file.unlink()

    def reuse_name(self, pick, path, is_readable):
        for file in self._file(pick):
            self.move(pick, path)
            self.write(own := str(file.relative_to(self.site.source)))
            if not is_readable:
                self._put(own, "%PDF-1.4 cut short")

    def rename_folder(self, folder):
        if (self.site.source / folder).exists():
            self.texts += 1
            (self.site.source / folder).rename(self.site.source / f"moved{self.texts}")

    def label(self, folder, acl):
        self.site.write(f"{folder}/_meta.yaml", json.dumps({"acl": acl}))

    def set_rule(self, folder, acl):
        self.rules = {f: a for f, a in (self.rules | {folder: acl}).items() if a is not None}
        self.configure()

    def exclude(self, folder):
        self.excluded = folder
        self.configure()

    def configure(self):
        rules = [{"match": f"{folder}/", "acl": acl} for folder, acl in self.rules.items()]
        exclude = [f"{self.excluded}/"] if self.excluded else []
        self.site.configure(rules=rules, exclude=exclude, settings={"dedup_scope": "document"})

    def meant_for(self, file):
        folder, sidecar = file.parent.name, file.with_name("_meta.yaml")
        given = json.loads(sidecar.read_text()).get("acl", []) if sidecar.exists() else []
        own = frozenset() if folder == self.excluded else readers(self.rules.get(folder, given))
        return own & self.meant_for(file.resolve()) if file.is_symlink() else own

    def places(self):
        """The files that hold each text, but for those that nobody may read."""
        found = {}
        for file in sorted(self.site.source.glob("*/?.md")):
            if file.exists() and self.meant_for(file) and (word := WORD.search(file.read_text())):
                found.setdefault(word[0], []).append(file)
        return found

    def _put(self, path, text):
        (self.site.source / path).unlink(missing_ok=True)
        return self.site.write(path, text)

    def _file(self, pick):
        files = sorted(f for f in self.site.source.glob("*/?.md") if not f.is_symlink())
        return [files[pick % len(files)]] if files else []


class History(RuleBasedStateMachine):
    def __init__(self, like):
        super().__init__()
        self.home = tempfile.TemporaryDirectory()
        self.site = like.anew(Path(self.home.name).resolve())
        self.drive = Drive(self.site)
        self.allowed = {}
        """The most readers that each text may have: those of the lists that last applied to it."""
        self.ruled = {}
        """Each text whose only file was under a rule at the last run, and that rule's folder."""

    def teardown(self):
        self.home.cleanup()

    @initialize()
    def begin(self):
        self.run([("write", f"{folder}/{n}.md") for folder in FOLDERS for n in "ab"], False)

    @rule(edits=st.lists(edits, min_size=1, max_size=3), release=st.sampled_from([0, 0, 0, 1]))
    def run(self, edits, release):
        for name, *values in edits:
            getattr(self.drive, name)(*values)
        self.site.run(allow_deletes=True, allow_widening=bool(release))
        self._apply_todays_lists(release)
        self._nobody_reads_more()
        self._equals_a_rebuild()

    @rule(pick=picks, then=st.tuples(folders, acls))
    def roll_back(self, pick, then):
        versions = self.site.store.versions()
        with open_revision(self.site.project, "acme") as run:
            roll_back(run, versions[pick % len(versions)])
        self._nobody_reads_more()
        assert self.drive.excluded not in {
            p.split("/")[0] for p in self.site.chunks()["source_path"]
        }
        self.run([("label", *then)], False)

    @rule(pick=picks, then_collect=st.booleans())
    def purge(self, pick, then_collect):
        places = [(word, files) for word, files in self.drive.places().items() if len(files) == 1]
        for word, (file,) in places[pick % 3 :][:1]:
            path = str(file.relative_to(self.site.source))
            file.unlink()
            with open_revision(self.site.project, "acme") as run:
                copies = purge_document(run, path).copies
                if then_collect:
                    drop_versions(run.store, 2)
            assert copies or not self.site.files_holding(word)
            self._nobody_reads_more()

    @rule(folder=st.none() | folders, text=st.sampled_from(["", "\n"]))
    def cut_short(self, folder, text):
        if folder:
            file, live = self.site.source / folder / "_meta.yaml", self.site.chunks()
            own = live.filter(pl.col("source_path").str.starts_with(f"{folder}/"))
            restricts = file.exists() and folder not in self.drive.rules and own.height
            restricts = restricts and json.loads(file.read_text())["acl"] in own["acl"].to_list()
            restricts = restricts and self.drive.meant_for(file) != EVERYONE and not self._held()
        else:
            file, restricts = self.site.home / "cenote.yaml", any(self.drive.rules.values())
        if restricts:
            whole = file.read_text()
            file.write_text(text)
            with pytest.raises(RefusedError, match="blank"):
                self.site.run(allow_deletes=True)
            file.write_text(whole)

    def _held(self):
        entries = self.site.store.scan(self.site.store.live(), "catalogue").collect()
        return dict(entries.drop_nulls("held_from").select("source_path", "acl").rows())

    def _apply_todays_lists(self, is_released):
        drive, held, ruled = self.drive, self._held(), {}
        assert not (is_released and held)
        for word, files in drive.places().items():
            own = {str(file.relative_to(self.site.source)): file for file in files}
            folder, first = self.ruled.get(word), files[0].parent.name
            has_escaped = (
                drive.rules.get(folder)
                and not is_released
                and not any(self.site.source.glob(f"{folder}/?.md"))
                and all(f.parent.name.startswith("moved") for f in files)
                and not any(f.with_name("_meta.yaml").exists() for f in files)
            )
            if has_escaped:
                ruled[word] = folder
                continue  # It keeps the readers that it had.
            meant = (readers(held[p]) if p in held else drive.meant_for(f) for p, f in own.items())
            self.allowed[word] = frozenset().union(*meant)
            if len(files) == 1 and drive.rules.get(first) and not held:
                ruled[word] = first
        self.ruled = ruled
        self._hand_over_stale_texts()

    def _hand_over_stale_texts(self):
        """A folder's list that now names only other groups takes texts that are nowhere else."""
        for path in self.site.table("documents").filter("stale")["source_path"]:
            meant = self.drive.meant_for(self.site.source / path.partition("!/")[0])
            for word in {WORD.search(text)[0] for text in self.site.chunks(path)["content"]}:
                if word not in self.drive.places() and not meant & self.allowed[word]:
                    self.allowed[word] = meant

    def _nobody_reads_more(self):
        for content, path, acl in self.site.chunks().select("content", "source_path", "acl").rows():
            assert readers(acl) <= self.allowed[WORD.search(content)[0]], path
        oldest = self.site.store.versions()[0]
        for group in ("visitors", "sales"):
            rows = Lake(self.site.lake).query("acme", version=oldest, groups=[group])
            assert all(group in self.allowed[WORD.search(text)[0]] for text in rows["content"])

    def _equals_a_rebuild(self):
        with tempfile.TemporaryDirectory() as lake:
            fresh = Site(self.site.home)
            fresh.lake = Path(lake)
            fresh.run()
            stale = self.site.table("documents").filter("stale")["source_path"]
            stale = [path.partition("!/")[0] for path in stale]
            held = self._held()
            links = [
                str(link.relative_to(self.site.source))
                for link in self.site.source.glob("*/?.md")
                if str(link.resolve().relative_to(self.site.source)) in held
            ]
            is_usual = ~pl.col("source_path").str.split("!/").list.first().is_in(
                [*stale, *held, *links]
            )
            assert_frame_equal(self.site.chunks().filter(is_usual), fresh.chunks().filter(is_usual))


@pytest.mark.both_lakes
def test_no_history_gives_a_text_a_reader_that_nobody_gave_it(site):
    limits = settings(
        max_examples=2 if isinstance(site, BucketSite) else 8,
        stateful_step_count=12,
        deadline=None,
        database=None,
        phases=[Phase.generate],  # Shrinking would take hundreds of runs.
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(1)(lambda: History(site)), settings=limits)
