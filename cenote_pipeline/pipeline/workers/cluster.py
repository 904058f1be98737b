"""The pool on a Dask cluster. Each Dask thread drives a `Worker`, so the limits are the same."""

import threading
from concurrent.futures import Future
from typing import Any

import cenote_pipeline
from cenote_pipeline.errors import ConfigurationError, RefusedError
from cenote_pipeline.pipeline.workers.process import Limits, Task, Worker

_own = threading.local()


class ClusterPool:
    """Bytes go to the workers and rows come back, so they need no disk and no credentials."""

    def __init__(self, address: str, limits: Limits) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise ConfigurationError(
                'dask_scheduler needs Dask. Install it: pip install "cenote-pipeline[dask]".'
            ) from None
        self._limits = limits
        try:
            self._client: Any = Client(address, timeout=30, set_as_default=False)
        except (OSError, ValueError):
            raise ConfigurationError(f"No Dask scheduler answers at {address}.") from None
        try:
            self._client.wait_for_workers(1, timeout=60)
            self._check_versions()
        except TimeoutError:
            self.close()
            raise RefusedError(f"The Dask scheduler at {address} has no workers.") from None
        self.size = sum(self._client.nthreads().values())

    def submit(self, task: Task, items: list[Any]) -> Future[list[Any]]:
        release = cenote_pipeline.__version__
        future: Future[list[Any]] = self._client.get_executor(pure=False).submit(
            _run_batch, release, self._limits, task, _Opaque(items)
        )
        return future

    def close(self) -> None:
        self._client.close()

    def _check_versions(self) -> None:
        # `eval` is the one function that a worker has whatever is installed on it.
        asked = self._client.run(
            eval, "__import__('cenote_pipeline').__version__", {}, on_error="return"
        )
        for address, release in asked.items():
            if release != cenote_pipeline.__version__:
                self.close()
                raise _mismatch(address, release if isinstance(release, str) else "none")


class _Opaque:
    """Keeps Dask from searching a batch for task keys."""

    def __init__(self, items: list[Any]) -> None:
        self.items = items


def _run_batch(release: str, limits: Limits, task: Task, batch: _Opaque) -> list[Any]:
    if release != cenote_pipeline.__version__:  # It joined after the run began.
        raise _mismatch("that joined", cenote_pipeline.__version__)
    if getattr(_own, "limits", None) != limits:
        if hasattr(_own, "worker"):
            _own.worker.close()
        _own.limits, _own.worker = limits, Worker(limits)
    return list(_own.worker.run(task, batch.items))


def _mismatch(worker: str, release: str) -> RefusedError:
    return RefusedError(
        f"The Dask worker {worker} has another version of cenote-pipeline ({release}), and "
        "might cut other chunks. Install this machine's version on every worker."
    )
