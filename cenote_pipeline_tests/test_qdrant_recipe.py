"""The recipe in the docs, as it stands there, with Qdrant in its local mode."""

from hashlib import sha256

from qdrant_client import QdrantClient

from cenote_pipeline import Lake
from cenote_pipeline_tests.doc_examples import examples
from cenote_pipeline_tests.sites import prose


def vector_of(text):
    return [byte - 127.5 for byte in sha256(text.encode()).digest()]


def test_the_collection_follows_renames_lists_and_deletions_and_embeds_each_text_once(site):
    exec(examples("embedding")["qdrant_sync.py"], recipe := {})
    client, embedded = QdrantClient(":memory:"), []

    def embed(texts):
        embedded.extend(texts)
        return list(map(vector_of, texts))

    def sync():
        site.run(allow_deletes=True)
        recipe["sync"](Lake(site.lake), "acme", client, embed, 32)
        points, _ = client.scroll("acme", limit=100)
        held = {(p.id, p.payload["source_path"], tuple(p.payload["acl"])) for p in points}
        rows = site.chunks().select("id", "source_path", "acl").rows()
        assert held == {(key, path, tuple(acl)) for key, path, acl in rows}

    def best(text, groups):
        return recipe["search"](client, "acme", vector_of(text), groups)[0].payload["source_path"]

    for name in "abc":
        site.write(f"{name}.md", prose(name))
    sync()
    (site.source / "a.md").rename(site.source / "renamed.md")
    site.write("b.md.meta.yaml", "acl: [hr]")
    (site.source / "c.md").unlink()
    sync()
    assert len(embedded) == 9
    assert best(site.chunks("renamed.md")["content"][1], []) == "renamed.md"
    closed = site.chunks("b.md")["content"][0]
    assert (best(closed, ["hr"]), best(closed, ["sales"])) == ("b.md", "renamed.md")
