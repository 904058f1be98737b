"""From what the chunker gives for each text to rows of `candidates`."""

from typing import Any, NamedTuple

import polars as pl

from cenote_pipeline.lake.parquet import to_parquet
from cenote_pipeline.lake.schemas import SCHEMAS, from_tuples
from cenote_pipeline.project.model import Plugins
from cenote_pipeline.settings import Settings
from cenote_pipeline.workers.tasks import CandidateRow, chunk_document

_FIELDS = CandidateRow.__struct_fields__
_REASON = _FIELDS.index("reason")
_AS_JSON = ("heading_path", "boxes", "links")


class CutText(NamedTuple):
    key: str
    """Its `CUT_KEY`."""
    rows: list[tuple[Any, ...]]
    """Each `CandidateRow`."""
    milliseconds: float

    def count_chunks(self) -> int:
        return [row[_REASON] for row in self.rows].count(None)


class PackedText(NamedTuple):
    pack: bytes
    chunks: int
    milliseconds: float


def candidate_frame(texts: list[CutText]) -> pl.DataFrame:
    schema = SCHEMAS["candidates"]
    names = [*_FIELDS, "text_key", "chunk_ms"]
    columns = {name: schema[name] for name in names} | dict.fromkeys(_AS_JSON, pl.String)
    rows = [(*row, text.key, text.milliseconds) for text in texts for row in text.rows]
    lists = (pl.col(name).str.json_decode(schema[name]) for name in _AS_JSON)
    return from_tuples(rows, columns).with_columns(lists)[schema.names()]


def chunk_into_pack(
    settings: Settings, plugins: Plugins, key: str, text: tuple[bytes, str | None]
) -> PackedText:
    """A worker's task for a large text, whose rows the main process should never hold."""
    cut = CutText(key, *chunk_document(settings, plugins, text))
    # Compressed as a table is, since the main process passes this pack on as it is stored.
    return PackedText(
        bytes(to_parquet(candidate_frame([cut]))), cut.count_chunks(), cut.milliseconds
    )
