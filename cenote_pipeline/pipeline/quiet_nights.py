"""A night's work for an organization in which nothing has changed, without the cost of a run."""

import json
import logging
import time
from hashlib import sha256
from multiprocessing.pool import ThreadPool

import polars as pl

from cenote_pipeline import __version__
from cenote_pipeline.errors import CenoteError
from cenote_pipeline.lake.attempts import last_attempt, note_success
from cenote_pipeline.lake.hashes import load_digest, load_hashes
from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.retention import drop_versions
from cenote_pipeline.lake.sql import configured_url
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.pipeline.readings import TRIED_AGAIN
from cenote_pipeline.pipeline.run import Request, Run, open_run, set_up
from cenote_pipeline.project.discovery import Project
from cenote_pipeline.project.model import Organization
from cenote_pipeline.readers import reader_version
from cenote_pipeline.sources.drive import open_drive
from cenote_pipeline.sources.listing import list_files
from cenote_pipeline.sources.walk import digest_of
from cenote_pipeline.workers.plugins import versioned

_AT_ONCE = 4
"""Organizations. On object storage each spends most of its time waiting."""
_WORTH_A_RUN = [*TRIED_AGAIN, "inaccessible", "changing"]
"""A file that failed in any other way would fail again."""
_MOST_BYTES_COMPARED = 50_000_000


def inputs_of(run: Run, live: Manifest | None) -> str:
    """A digest of all beside the files that a run's result follows from."""
    keys, plugins = run.caches.keys, run.organization.plugins
    releases = [__version__, reader_version(None), *(versioned(p, plugins) for p in plugins.paths)]
    # Asking Tesseract for its version and its languages takes a process.
    needs_ocr = pl.col("ocr_confidence").is_not_null() | (pl.col("status") == "failed")
    if run.store.scan(live, "catalogue").select(needs_ocr.any()).collect().item():
        releases.append(keys.reading("", None, True))
    version = live and (live.version, live.created_at.timestamp())
    return f"{digest_of((releases, run.settings, keys.chunking, version)):x}"


def mirror_state(version: int | None) -> str:
    """Which database has that version, if there is one. It follows from no password."""
    url = configured_url()
    return f"{digest_of((url.partition('?')[0].rpartition('@')[2], version)):x}" if url else ""


def pass_quiet_nights(project: Project, names: list[str], deadline: float) -> set[str]:
    """Those that need no run. Any doubt, error or delay means a run, which says what is wrong."""
    # Its threads are daemons, so that one which hangs on a dead mount holds nothing up.
    with ThreadPool(_AT_ONCE) as pool:
        results = {
            name: pool.apply_async(_pass_night, (project, name, deadline), error_callback=_log)
            for name in names
        }
        for result in results.values():
            result.wait(max(0, deadline - time.monotonic()))
    return {name for name, r in results.items() if r.ready() and r.successful() and r.get()}


def _log(error: BaseException) -> None:
    if not isinstance(error, CenoteError | OSError):
        logging.getLogger(__name__).warning("Comparing failed, so a run starts.", exc_info=error)


def _pass_night(project: Project, name: str, deadline: float) -> bool:
    """If nothing has changed, drop the old versions and note a good night."""
    store = OrganizationStore(project.lake, name)
    attempt, live = last_attempt(store), store.live()
    if not live or not attempt.is_over or attempt.error or attempt.mirror_error:
        return False
    if configured_url() and attempt.mirrored != mirror_state(live.version):
        return False
    if not _has_same_files(set_up(project, store), store, live):
        return False
    if store.storage.is_leased() or time.monotonic() > deadline:
        return False
    with open_run(project, name, Request()) as run:
        store, inputs = run.store, inputs_of(run, run.baseline.manifest)
        if inputs != attempt.inputs or last_attempt(store) != attempt:
            return False
        drop_versions(store, run.settings.keep_versions)
        note_success(store, "", inputs)
    return True


def _has_same_files(organization: Organization, store: OrganizationStore, live: Manifest) -> bool:
    """Whether a run would find the live version's files, and none to try again."""
    entries = (
        store.scan(live, "catalogue").select("document_id", "file_hash", "error_code").collect()
    )
    if entries["error_code"].is_in(_WORTH_A_RUN).any():
        return False
    listing = list_files(organization, store.lake)
    if listing.digest != load_digest(store):
        return False
    # A file that had only just been written may since have changed under the same signature.
    unsure = listing.files.join(load_hashes(store), on=["document_id", "signature"], how="anti")
    unsure = unsure.join(entries.drop_nulls("file_hash"), on="document_id")
    if unsure["size"].sum() > _MOST_BYTES_COMPARED:
        return False
    drives = {source.name: open_drive(source) for source in organization.sources}
    columns = unsure.select("source", "source_path", "location", "file_hash")
    return all(
        sha256(drives[source].read(json.loads(location) if location else path)).hexdigest() == known
        for source, path, location, known in columns.iter_rows()
    )
