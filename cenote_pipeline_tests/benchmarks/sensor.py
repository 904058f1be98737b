"""The time of the sensor's ticks over one organization.

python -m cenote_pipeline_tests.benchmarks.sensor [FOLDER]
"""

import sys
import tempfile
import time

import dagster as dg

from cenote_pipeline.defs import assemble
from cenote_pipeline.defs.deployment import Deployment
from cenote_pipeline.project.discovery import Project


def main(folder):
    with (
        tempfile.TemporaryDirectory() as lake,
        dg.instance_for_test({"telemetry": {"enabled": False}}) as instance,
    ):
        defs = assemble(Deployment(Project.locate(lake, folder=folder)))
        sensor, cursor = defs.resolve_sensor_def("cenote_folders"), None
        for tick in range(1, 21):
            context = dg.build_sensor_context(
                instance, cursor, definitions=defs, instance_ref=instance.get_ref()
            )
            wall, cpu = time.perf_counter(), time.process_time()
            result = sensor.evaluate_tick(context)
            wall, cpu, cursor = time.perf_counter() - wall, time.process_time() - cpu, result.cursor
            print(f"tick {tick}: {wall:.1f} s, {cpu:.1f} s of CPU, cursor of {len(cursor):,} bytes")
            if result.run_requests:
                return print("The files have settled, and a run is requested.")
        return print(result.skip_message)


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "data/raw")
