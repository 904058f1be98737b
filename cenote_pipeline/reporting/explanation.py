"""How one file is read and cut. It runs the pipeline's own tasks, and needs no lake."""

import json
import os
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from msgspec.structs import asdict

from cenote_pipeline.document.encoding import decode_document
from cenote_pipeline.document.model import Document
from cenote_pipeline.errors import SKIPPED_CODES, ConfigurationError, ReadError
from cenote_pipeline.lake.schemas import frame_of
from cenote_pipeline.pipeline.cache_keys import CacheKeys
from cenote_pipeline.pipeline.expansion.last_members import LastMembers
from cenote_pipeline.pipeline.expansion.readings import Readings
from cenote_pipeline.pipeline.expansion.walk import Expansion
from cenote_pipeline.pipeline.resources import Workers
from cenote_pipeline.pipeline.run import Observer
from cenote_pipeline.project.model import Organization, Source
from cenote_pipeline.reporting.pieces import lay_out
from cenote_pipeline.settings import Settings
from cenote_pipeline.sources.items import INSIDE, Item, Scope
from cenote_pipeline.sources.listing import Listing
from cenote_pipeline.sources.walk import portable
from cenote_pipeline.workers.tasks import CandidateRow, chunk_document

_FOUND = (
    *("content_type", "type_confidence", "language", "title"),
    *("pages", "characters", "ocr_confidence"),
)


def explain_file(file: Path, settings: Settings, organization: Organization) -> dict[str, Any]:
    """The file's `status`, with its cause or else with its type, headings, chunks and removals.

    `file` may lead on into a container, as `box.zip!/notes.md` does. A container has `members`.
    """
    plugins = organization.plugins
    CacheKeys(settings, plugins)  # A bad tokenizer or plug-in is not the file's fault.
    outcome = {"file": str(file), "status": "ready", "error_code": None, "error_message": None}
    # In a worker, since the file in question is often the one that hangs or crashes.
    with ExitStack() as stack:
        here = replace(settings, workers=1, dask_scheduler="")
        workers = Workers(here, plugins, Observer().progress, stack)
        try:
            text, members = _look_into(str(file), organization, workers)
            found = {"content_type": text["content_type"], "members": members}
            if "document" in text:
                labels = json.dumps({"name": file.name, "folder": file.parent.name})
                cut = partial(chunk_document, settings, plugins)
                rows, _ = workers.call_here(cut, (text["document"], labels))
                found |= _explained(text, rows, settings)
        except ReadError as error:
            status = "skipped" if error.code in SKIPPED_CODES else "failed"
            found = {"status": status, "error_code": error.code, "error_message": error.cause}
    return outcome | found


def _look_into(
    path: str, organization: Organization, workers: Workers
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The document's row of `texts`, as far as it has one, and a few words on each member."""
    beginnings = accumulate(path.split(INSIDE), lambda outer, name: outer + INSIDE + name)
    if not (file := next(filter(os.path.isfile, beginnings), None)):
        raise ConfigurationError(f"{path} is no file.")
    listing = _listing_of(Path(file).resolve(), organization)
    wanted = listing.items[0].source_path + portable(path.removeprefix(file))

    def is_on_the_way(item: Item) -> bool:
        return (wanted + INSIDE).startswith(item.source_path + INSIDE)

    readings = Readings(frame_of([], "texts"), frame_of([], "texts").lazy())
    scratch = Path(workers.exit_stack.enter_context(TemporaryDirectory()))
    last = LastMembers(frame_of([], "catalogue"))
    expansion = Expansion(listing, readings, workers, scratch, last, is_wanted=is_on_the_way)
    for _ in expansion.feeder.run(expansion.walk(listing.items)):
        pass
    deepest = max(filter(is_on_the_way, items := expansion.found()), key=lambda item: item.depth)
    if deepest.error:
        raise ReadError(*deepest.error)
    if deepest.source_path != wanted:
        member = path.removeprefix(file + INSIDE)
        raise ConfigurationError(f"{file} has no member {member}. Explain it to see them.")
    row = next(r for r in readings.unsaved if (r.get("file_hash"), r.get("hint")) == deepest.key)
    return row, [
        {"name": item.source_path.removeprefix(wanted + INSIDE), "bytes": item.size}
        | dict(zip(("error_code", "error_message"), item.error or (None, None), strict=True))
        for item in items
        if item.container == wanted
    ]


def _listing_of(file: Path, organization: Organization) -> Listing:
    """Patterns and `records` see the file's path in its source, or else its name."""
    holders = (source for source in organization.sources if file.is_relative_to(source.location))
    source = next(holders, Source(str(file.parent)))
    others = (own for own in organization.sources if source.name and not own.is_remote)
    # Whoever names a file wants to see it, whatever would keep it out of the lake.
    organization = replace(organization, include=(), require_acl=False, sources=(source, *others))
    listing, location = Listing(organization, 0), file.relative_to(source.location).as_posix()
    rules, size = listing.rules(source.name), file.stat().st_size
    listing.items.append(rules.file(portable(location), Scope(), size=size, location=location))
    return listing


def _explained(
    text: dict[str, Any], rows: list[tuple[Any, ...]], settings: Settings
) -> dict[str, Any]:
    document = decode_document(text["document"])
    pieces = lay_out(document.content, map(_named, rows))
    chunks = [piece for piece in pieces if piece["chunk_number"] is not None]
    _mark_repeats(chunks)
    return {
        **{key: text[key] for key in _FOUND},
        "type_reason": document.type_reason,
        "chunk_size": settings.chunk_size,
        "overlap_tokens": settings.overlap_tokens,
        "tokenizer": settings.tokenizer,
        "headings": _headings(document),
        "chunks": chunks,
        "removed": [
            {"text": removal.text, "reason": removal.reason, "page": removal.page}
            for removal in document.removed
        ],
    }


def _named(values: tuple[Any, ...]) -> dict[str, Any]:
    row = CandidateRow(*values)
    return asdict(row) | {"heading_path": json.loads(row.heading_path)}


def _mark_repeats(chunks: list[dict[str, Any]]) -> None:
    """Add each chunk's `content`. A repeat inside a document goes under either `dedup_scope`."""
    seen = set()
    for chunk in chunks:
        chunk["content"] = chunk["prefix"] + chunk["overlap"] + chunk["body"] + chunk["suffix"]
        if not chunk["reason"]:
            chunk["reason"] = "duplicate" if chunk["content"] in seen else None
            seen.add(chunk["content"])


def _headings(document: Document) -> list[dict[str, Any]]:
    return [
        {
            "text": document.content[block.start : block.end],
            "level": block.level,
            "page": page.number if (page := document.page_at(block.start)) else None,
        }
        for block in document.blocks
        if block.kind == "heading"
    ]
