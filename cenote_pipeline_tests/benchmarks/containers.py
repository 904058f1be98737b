"""Whether time and memory grow in step with the number of records, and of messages.

python -m cenote_pipeline_tests.benchmarks.containers
"""

import json
import random
import tempfile
import time
from pathlib import Path

from cenote_pipeline_tests.benchmarks.measuring import cpu_seconds, measure
from cenote_pipeline_tests.readers.containers.files import json_lines, mailbox, message
from cenote_pipeline_tests.sites import COMMAND, prose

RECORDS = {"match": "*.jsonl", "id": "key", "text": ["subject", "body"], "title": "subject"}
RECORDS |= {"acl": "groups"}


def record(number: int) -> bytes:
    fields = {"key": number, "subject": f"Ticket {number}", "body": prose(number, 1, 6)}
    return json_lines(fields | {"groups": [f"team{number % 20}"]}).encode()


def mail(number: int) -> bytes:
    """Every tenth has a document attached, and a film that makes the mailbox large."""
    files = {}
    if number % 10 == 0:
        files = {"notes.md": prose(-number), "film.mp4": random.Random(number).randbytes(750_000)}
    return mailbox(message(f"Message {number}", prose(number, 1), files, f"{number}@example.com"))


def note(number: int) -> bytes:
    """So short that thousands share a part."""
    return mailbox(message(f"Note {number}", prose(number, 1, 2), {}, f"{number}@example.com"))


def measure_runs(home: Path, name: str, member, count: int) -> None:
    (file := home / "source" / name).parent.mkdir()
    entry = {"sources": {"drive": "source"}, "records": [RECORDS] if member is record else []}
    (config := home / "cenote.yaml").write_text(json.dumps({"organizations": {"acme": entry}}))
    command = [COMMAND, "run", "--config", config, "--out", home / "lake"]
    for step, numbers in {"first run": range(count), "one added": [count], "unchanged": []}.items():
        with file.open("ab") as stream:
            stream.writelines(map(member, numbers))
        time.sleep(2)  # A file that has only just been written is hashed again by the next run.
        before = cpu_seconds()
        seconds, megabytes = measure(command)
        print(
            f"{name}, {count:,} members, {file.stat().st_size / 1e6:,.0f} MB, {step}: "
            f"{seconds:.1f} s, {cpu_seconds() - before:.1f} CPU s, {megabytes:,.0f} MB"
        )


if __name__ == "__main__":
    for name, member, fewer in (
        ("tickets.jsonl", record, 10_000),
        ("inbox.mbox", mail, 1_000),
        ("notes.mbox", note, 3_000),
    ):
        for count in (fewer, 10 * fewer):
            with tempfile.TemporaryDirectory() as home:
                measure_runs(Path(home), name, member, count)
