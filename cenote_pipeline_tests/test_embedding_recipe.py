"""The recipe in the docs, as it stands there, with the real model and a real pgvector."""

import re
import runpy
import sys

import psycopg
import pytest

from cenote_pipeline_tests.postgres import running_postgres
from cenote_pipeline_tests.sites import ROOT, prose

LEAVE = "# Leave\n\nEmployees get thirty days of paid vacation each year."
PAY = "# Pay\n\nSalaries are transferred on the last working day of the month."


def snippet(language):
    page = (ROOT / "docs" / "embedding.md").read_text()
    return re.search(rf"```{language}\n(.*?)```", page, re.DOTALL)[1]


@pytest.mark.embedding
def test_the_recipe_embeds_only_what_changed(site, monkeypatch):
    (script := site.home / "embed.py").write_text(snippet("python"))

    def embed():
        site.run()
        names = runpy.run_path(str(script))
        held = database.execute("SELECT id, acl FROM passages").fetchall()
        assert dict(held) == dict(site.chunks().select("id", "acl").rows())
        vectors = database.execute("SELECT content_hash FROM vectors")
        assert {key for (key,) in vectors} == set(site.chunks()["content_hash"])
        return names["embedded"], names["model"]

    def best(question, groups):
        vector = model.encode(question).tolist()
        values = {"organization": "acme", "groups": groups, "question": vector}
        return database.execute(snippet("sql"), values).fetchone()[0]

    with running_postgres("vector") as url, psycopg.connect(url, autocommit=True) as database:
        monkeypatch.setenv("DATABASE_URL", url)
        monkeypatch.setenv("CENOTE_LAKE", str(site.lake))
        monkeypatch.setattr(sys, "argv", ["embed.py", "acme"])
        for path, text in {"leave.md": LEAVE, "pay.md": PAY, "port.md": prose("port")}.items():
            site.write(path, text)
        count, model = embed()
        assert count == 5
        assert best("How long can I go on holiday?", []) == "leave.md"

        (site.source / "leave.md").rename(site.source / "holidays.md")
        site.write("pay.md.meta.yaml", "acl: [hr]")
        assert embed()[0] == 0
        assert best("When do I get my wages?", ["hr"]) == "pay.md"
        assert best("When do I get my wages?", ["sales"]) != "pay.md"

        site.write("port.md", prose("port", 2) + "\n\n" + prose("new", 1))
        (site.source / "pay.md").unlink()
        (site.source / "pay.md.meta.yaml").unlink()
        assert embed()[0] == 1
