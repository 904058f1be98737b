"""A lake on SeaweedFS beside one on disk: a first run's time, and an unchanged night's requests.

python -m cenote_pipeline_tests.benchmarks.s3_lake [FOLDER] [--rounds 3]

It reads the folder, or generates 30 MB of Markdown. The server runs on this machine. Every run
starts with an empty cache folder, as in a fresh container.
"""

import argparse
import os
import tempfile
from pathlib import Path

from cenote_pipeline.lake.storage.s3.delta import COMMITS_PER_CHECKPOINT
from cenote_pipeline_tests.benchmarks.measuring import cpu_seconds, measure
from cenote_pipeline_tests.seaweed import BUCKET, proxy_before, seaweed
from cenote_pipeline_tests.sites import COMMAND, prose


def run(source: Path, lake: object) -> tuple[float, float]:
    """Wall seconds, and CPU seconds with the server's."""
    before = cpu_seconds()
    with tempfile.TemporaryDirectory() as os.environ["XDG_CACHE_HOME"]:
        seconds, _ = measure([COMMAND, "run", source, "--out", lake])
    return seconds, cpu_seconds() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    for name in [name for name in os.environ if name.startswith(("AWS_", "DAGSTER_"))]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as scratch, seaweed(Path(scratch), 1000) as server:
        os.environ.update(server.variables)
        if not (source := given.folder):
            (source := Path(scratch, "source")).mkdir()
            for number in range(2500):
                (source / f"{number}.md").write_text(prose(number, 10, 14))
        rounds = [
            (run(source, Path(scratch, f"lake-{n}")), run(source, f"s3://{BUCKET}/lake-{n}"))
            for n in range(given.rounds)
        ]
        for index, unit in enumerate(("wall", "CPU")):
            disk, s3 = (min(each[index] for each in side) for side in zip(*rounds, strict=True))
            print(
                f"First run, {unit}: {disk:.1f} s on disk, {s3:.1f} s on S3, {s3 / disk:.2f} times"
            )
        with proxy_before(server) as proxy:
            os.environ["AWS_ENDPOINT_URL"] = proxy.url
            for _ in range(COMMITS_PER_CHECKPOINT):
                proxy.requests.clear()
                run(source, f"s3://{BUCKET}/lake-0")
                paths = [request.path for request in proxy.requests]
                texts = sum(f"/{f}/" in p for p in paths for f in ("texts", "candidates", "parts"))
                print(f"Unchanged: {len(paths)} requests, {texts} of them for a pack or a part")


if __name__ == "__main__":
    main()
