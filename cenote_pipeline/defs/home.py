"""Dagster's own records. Unless the user has a `DAGSTER_HOME`, each lake holds its own."""

import os
import time
from pathlib import Path

import dagster as dg

from cenote_pipeline.lake.files import exclusive, is_locked, write_file
from cenote_pipeline.lake.partition import Partition, create_state

STARTING_SECONDS = 120
"""A run has taken its lock by then."""

_SETTINGS = b"""\
telemetry:
  enabled: false
nux:
  enabled: false
# Each run uses every core. A second one fills the time that the first spends starting up.
concurrency:
  runs:
    max_concurrent_runs: 2
    tag_concurrency_limits:
      - key: dagster/partition
        value:
          applyLimitPerUniqueValue: true
        limit: 1
# A run that never starts would otherwise keep its place in the queue for ever.
run_monitoring:
  enabled: true
retention:
  sensor:
    purge_after_days:
      skipped: 7
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
"""


def dagster_home(lake: Path) -> Path:
    if own := os.environ.get("DAGSTER_HOME"):
        return Path(own).expanduser()
    home = create_state(lake) / "dagster"
    if not (home / "dagster.yaml").exists():
        write_file(home / "dagster.yaml", _SETTINGS)
    return home


def open_instance(lake: Path) -> dg.DagsterInstance:
    # Two processes that both find no databases would both create their tables.
    with exclusive(create_state(lake) / "dagster.lock"):
        return dg.DagsterInstance.from_config(str(dagster_home(lake)))


def end_killed_runs(lake: Path, instance: dg.DagsterInstance, job: str) -> None:
    """Dagster takes a killed run for a running one, and two of those would stop every night.

    Only in the lake's own home, where a run that lives holds one of the lake's locks.
    """
    if Path(instance.root_directory) != lake / "_state" / "dagster":
        return
    started = dg.RunsFilter(job_name=job, statuses=[dg.DagsterRunStatus.STARTED])
    for record in instance.get_run_records(started):
        run, age = record.dagster_run, time.time() - (record.start_time or 0)
        if age > STARTING_SECONDS and (name := run.tags.get("dagster/partition")):
            locks = (Partition(lake, name).state / "lock", lake / "_state" / "sql.lock")
            if not any(map(is_locked, locks)):
                instance.report_run_failed(run, "Its process is gone; the next run repairs.")
