"""One tick of the real schedule over many small organizations, one of which is refused.

python -m cenote_pipeline_tests.benchmarks.nightly [FOLDER] [--organizations 200]

Each organization gets five of the folder's .md files, or five generated ones.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path

import dagster as dg

from cenote_pipeline.defs.home import dagster_home, open_instance
from cenote_pipeline_tests.benchmarks.measuring import memory_mb
from cenote_pipeline_tests.sites import Site, prose

DEFINITIONS = """
import dagster as dg
from cenote_pipeline import build_definitions

defs = dg.Definitions.merge(
    build_definitions(cron="{0.minute} {0.hour} * * *", sensor=False),
    dg.Definitions(executor=dg.in_process_executor),
)
"""


def watch(daemon: subprocess.Popen, instance: dg.DagsterInstance, count: int) -> None:
    peak, most, runs = 0.0, 0, []
    while sum(run.is_finished for run in runs) < count and daemon.poll() is None:
        time.sleep(2)
        runs = instance.get_runs()
        peak = max(peak, memory_mb(daemon))
        most = max(most, sum(run.status == dg.DagsterRunStatus.STARTED for run in runs))
    records = instance.get_run_records()
    seconds = (
        max(r.end_time for r in records) - min(r.create_timestamp for r in records).timestamp()
    )
    print(dict(Counter(run.status.value for run in runs)))
    print(f"{seconds:.0f} s, at most {most} runs at once, {peak:,.0f} MB with the daemon")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--organizations", type=int, default=200)
    given = parser.parse_args()
    files = cycle(sorted(given.folder.rglob("*.md")) if given.folder else [])
    os.environ.pop("DAGSTER_HOME", None)
    with tempfile.TemporaryDirectory() as scratch:
        for number in reversed(range(given.organizations)):
            site = Site(Path(scratch), f"tenant-{number:03}")
            for file in islice(files, 5):
                site.write(file.name, file.read_bytes())
            for name in "" if given.folder else "abcde":
                site.write(f"{name}.md", prose(f"{name}{number}"))
        site.write("_meta.yaml", "acl: [")
        tick = datetime.now(UTC) + timedelta(seconds=75)
        (site.home / "night.py").write_text(DEFINITIONS.format(tick))
        environment = site.environment | {"DAGSTER_HOME": str(dagster_home(site.lake))}
        command = [sys.executable, "-m", "dagster._daemon", "run", "-f", "night.py"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with (
            open_instance(site.lake) as instance,
            subprocess.Popen(command, cwd=scratch, env=environment, **quiet) as daemon,
        ):
            try:
                watch(daemon, instance, given.organizations)
            finally:
                daemon.terminate()


if __name__ == "__main__":
    main()
