import pickle
from random import Random

from cenote_pipeline.pipeline.resources import Workers
from cenote_pipeline_tests.readers.containers.files import mailbox, message


def test_what_workers_are_sent_grows_only_in_step_with_the_documents(site, monkeypatch):
    """One table of contents and one long front matter each stand in a column of nulls."""

    def weighing(workers, activity, task, work, count):
        work = list(work)
        sent[activity] = sum(len(pickle.dumps(item)) for _, item in work)
        return map_buckets(workers, activity, task, work, count)

    notes = (message(f"Note {n}", f"Berth {n} is free.", {}, f"{n}@x.org") for n in range(300))
    site.write("inbox.mbox", b"".join(map(mailbox, notes)))
    site.write(
        "a.md", f"---\nabstract: x{Random(0).randbytes(10_000).hex()}\n---\nThe tide is low."
    )
    sent, map_buckets = {}, Workers.map_buckets
    monkeypatch.setattr(Workers, "map_buckets", weighing)
    for chunk_size in (400, 200):  # The second run has all its rows from the lake's files.
        assert site.run(chunk_size=chunk_size)["chunks"] == 301
        assert sent.keys() == {"Writing", "Checking"} and max(sent.values()) < 300 * 3000
