"""Running a command while watching the memory of all its processes."""

import resource
import subprocess
import time
from contextlib import suppress

import psutil


def memory_mb(process: subprocess.Popen) -> float:
    """The resident memory of a process and of all below it."""
    total = 0
    with suppress(psutil.Error):
        parent = psutil.Process(process.pid)
        for each in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.Error):
                total += each.memory_info().rss
    return total / 1e6


def cpu_seconds() -> float:
    """Those of this process's children, whether they have ended or still run."""
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    running = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())
    return ended.ru_utime + ended.ru_stime + running


def measure(command: list[object]) -> tuple[float, float]:
    """Wall seconds and peak megabytes."""
    started, peak = time.perf_counter(), 0.0
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, memory_mb(process))
            time.sleep(0.25)
    if process.returncode not in (0, 4):
        raise SystemExit(f"{command} ended with {process.returncode}")
    return time.perf_counter() - started, peak
