import shutil

from cenote_pipeline_tests.sites import Site, prose


def test_a_back_up_of_only_what_the_manual_asks_for_restores_the_lake_elsewhere(site, tmp_path):
    site.write("a.md", prose("a"))
    site.write("stale.md", prose("stale"))
    site.run()
    site.write("a.md", prose("b"))
    site.write("stale.md", b"%PDF-1.7 and no more")
    site.run()
    restored, own = Site(tmp_path / "restored"), "_state/organizations/acme"
    shutil.copytree(site.source, restored.source, dirs_exist_ok=True)
    for folder in (f"{own}/versions", f"{own}/parts", f"{own}/texts", "statistics"):
        shutil.copytree(site.lake / folder, restored.lake / folder)
    shutil.copy(site.lake / "_state/format.json", restored.lake / "_state")

    row = restored.run()
    assert (row["outcome"], row["version"]) == ("unchanged", 2)
    assert restored.document("stale.md")["stale"]
    for table in ("chunks", "documents", "rejections", "changes"):
        assert restored.table(table).equals(site.table(table))
    assert restored.table("statistics").height == 3
