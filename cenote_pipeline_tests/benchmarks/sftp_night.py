"""A first run and an unchanged night over a real SFTP server, whose own log counts the downloads.

python -m cenote_pipeline_tests.benchmarks.sftp_night [FOLDER]

Without a folder, it serves 10,000 generated files in 100 folders.
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from cenote_pipeline.sources.rclone_process import Rclone
from cenote_pipeline_tests.benchmarks.measuring import cpu_seconds
from cenote_pipeline_tests.remotes import remote_variables, serving
from cenote_pipeline_tests.sites import Site, prose

FILES, FOLDERS = 10_000, 100


def night(label, site, log):
    start, wall, cpu = log.stat().st_size, time.perf_counter(), cpu_seconds() + time.process_time()
    with patch.object(Rclone, "call", autospec=True, side_effect=Rclone.call) as spy:
        site.run(workers=os.cpu_count())
        listed = [c.kwargs["remote"] for c in spy.call_args_list if c.args[1] == "operations/list"]
        wall, cpu = time.perf_counter() - wall, cpu_seconds() + time.process_time() - cpu
    downloads = log.read_bytes()[start:].count(b": Open: flags=")
    print(
        f"{label}: {wall:.1f} s, {cpu:.1f} s of CPU with the server's, {len(listed):,} listings "
        f"for {len(set(listed)):,} folders, {downloads:,} downloads"
    )


def main(folder):
    with tempfile.TemporaryDirectory() as home:
        site, server = Site(Path(home)), Path(home, "server")
        for number in range(0 if folder else FILES):
            file = site.write(f"{number % FOLDERS}/{number}.md", prose(number))
            os.utime(file, (1_700_000_000,) * 2)
        site.configure(sources={"nas": "rclone://nas"})
        flags = "-vv", "--dir-cache-time=1h"
        with serving("sftp", folder or site.source, server, *flags) as port:
            os.environ.update(remote_variables("sftp", port), RCLONE_CONFIG="/dev/null")
            night("First run", site, server / "output.log")
            night("Unchanged night", site, server / "output.log")


if __name__ == "__main__":
    main(os.path.abspath(sys.argv[1]) if sys.argv[1:] else None)
