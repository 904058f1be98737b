"""Dagster's own records. Unless the user has a `DAGSTER_HOME`, each lake holds its own."""

import os
from pathlib import Path

import dagster as dg

from cenote_pipeline.lake.files import exclusive, write_file
from cenote_pipeline.lake.partition import create_state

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
# A run that was killed would otherwise keep its place in the queue for ever.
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
