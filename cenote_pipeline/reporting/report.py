"""The report: one HTML file with its data, its styles and its scripts inside."""

import os
from base64 import b64encode
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from string import Template
from tempfile import NamedTemporaryFile
from typing import Any
from unicodedata import normalize

import msgspec
import polars as pl

from cenote_pipeline.errors import ConfigurationError
from cenote_pipeline.lake.manifest import PAUSES
from cenote_pipeline.lake.queries import retrying
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.reporting.concerns import with_concerns
from cenote_pipeline.reporting.figures import SHARES, gather_figures
from cenote_pipeline.reporting.pieces import CUTS
from cenote_pipeline.reporting.texts import gather_texts

DOCUMENTS_LISTED = 50_000
RUNS_SHOWN = 60
_SCRIPTS = (
    "vendor/chart.umd.min.js",
    *("elements.js", "charts.js", "overview.js", "documents.js", "viewer.js", "report.js"),
)
_LISTED = (
    *("source_path", "title", "status", "content_type", "language", "pages", "chunks", "tokens"),
    *("duplicates", "rejected", "duration_ms", "why", "error_message", "acl"),
)


def write_report(
    stores: Sequence[OrganizationStore], file: Path, text_mb: float = 8, first: Sequence[str] = ()
) -> list[dict[str, Any]]:
    """Write the file, and give each organization's figures.

    It holds about `text_mb` million characters of text: first of the documents whose paths
    contain one of `first`, then of those most in need of a look.
    """
    summaries, blocks, characters = [], [], int(text_mb * 1e6 / len(stores))
    for number, store in enumerate(stores):
        summary, documents, texts = retrying(partial(_gather, store, characters, first))
        summaries.append(summary)
        blocks.append(_data(f"documents-{number}", documents))
        blocks += [_data(f"text-{number}-{row}", text) for row, text in texts.items()]
    wording = {"cuts": CUTS, "shares": SHARES, "columns": _LISTED}
    made = {"made_at": datetime.now(UTC), "organizations": summaries}
    _write_private(file, _page("\n".join([_data("report", made | wording), *blocks])))
    return summaries


def _gather(
    store: OrganizationStore, characters: int, first: Sequence[str]
) -> tuple[dict[str, Any], list[Any], dict[int, Any]]:
    """The figures, the rows of the list, and the texts by their rows."""
    live = store.live()
    documents = with_concerns(store.scan(live, "documents")).collect()
    patterns = pl.lit([normalize("NFC", text) for text in first], pl.List(pl.String))
    is_asked_for = pl.col("source_path").str.contains_any(patterns)
    ordered = documents.sort(~is_asked_for, maintain_order=True)
    wanted = ordered["document_id"].head(DOCUMENTS_LISTED)
    listed = documents.filter(pl.col("document_id").is_in(wanted.implode()))
    texts = gather_texts(store, live, wanted, characters) if live and characters else {}
    summary = gather_figures(store, live, RUNS_SHOWN) | {
        "settings": {k: live.settings[k] for k in ("chunk_size", "chunk_overlap", "tokenizer")}
        if live
        else None,
        "paused": PAUSES[live.paused] if live and live.paused else None,
        "documents_left_out": documents.height - listed.height,
        "texts": len(texts),
        "texts_left_out": documents["characters"].count() - len(texts),
    }
    rows = {row: texts[key] for row, key in enumerate(listed["document_id"]) if key in texts}
    return summary, listed.select(_LISTED).rows(), rows


def _data(name: str, value: object) -> str:
    """JSON that the page parses when it needs it. It has no `<`, so no text can end it."""
    text = msgspec.json.encode(value).decode().replace("<", "\\u003c")
    return f'<script type="application/json" id="{name}">{text}</script>'


def _page(data: str) -> str:
    def read(name: str) -> str:
        return (files(__package__) / "page" / name).read_text(encoding="utf-8")

    script = ";\n".join(map(read, _SCRIPTS))
    return Template(read("report.html")).substitute(
        style=read("report.css"),
        data=data,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _write_private(file: Path, text: str) -> None:
    """A temporary file is its owner's alone from the start, whatever the one it replaces was."""
    if file.exists() and not file.is_file():
        raise ConfigurationError(f"{file} is not a file. Name one, such as report.html.")
    file.parent.mkdir(parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=file.parent, prefix=".", delete=False) as temporary:
        try:
            temporary.write(text.encode())
            temporary.flush()
            os.replace(temporary.name, file)
        finally:
            Path(temporary.name).unlink(missing_ok=True)
