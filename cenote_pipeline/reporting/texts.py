"""The texts that a report holds: as many as fit its budget, each laid out in pieces."""

from typing import Any

import polars as pl

from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.rows_by_text import RowsByText
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.pipeline.stages.typed_documents import HAS_TEXT, encoded_texts
from cenote_pipeline.reporting.pieces import lay_out
from cenote_pipeline.workers.tasks import decode_document

_LARGEST_SHARE = 5
"""Where not all texts fit, one gets at most a fifth of the budget, so that others get some."""


def gather_texts(
    store: OrganizationStore, live: Manifest, wanted: pl.Series, characters: int
) -> dict[str, dict[str, Any]]:
    """By `document_id`, the `pieces` and the number `left_out`. Those first in `wanted` get in."""
    entries = wanted.to_frame("document_id").join(
        store.scan(live, "catalogue").filter(HAS_TEXT).collect(),
        on="document_id",
        maintain_order="left",
    )
    all_fit = entries["characters"].sum() <= characters
    longest = characters if all_fit else characters // _LARGEST_SHARE
    entries = entries.filter(pl.col("characters").clip(1, longest).cum_sum() <= characters)
    candidates = RowsByText(store, "candidates", live.recipe).get(entries["text_key"])
    rows = candidates.filter(pl.col("char_start") <= longest).rows_by_key("text_key", named=True)
    totals = dict(candidates["text_key"].value_counts().rows())
    pieces = {
        key: lay_out(decode_document(encoded).content, rows[key])
        for key, encoded in encoded_texts(RowsByText(store, "texts"), entries)
    }
    twins = _twins(store, live, entries["document_id"])
    return {
        document: {
            "pieces": [
                _judged(piece, twins.get((document, piece["chunk_number"]))) for piece in own
            ],
            "left_out": totals.get(key, 0) - len(own),
        }
        for document, key in entries.select("document_id", "text_key").iter_rows()
        if (own := pieces.get(key))
    }


def _twins(store: OrganizationStore, live: Manifest, documents: pl.Series) -> dict[Any, Any]:
    """For each duplicate's document and number, the path and the number of the one that stayed."""
    duplicates = store.scan(live, "rejections").filter(
        pl.col("document_id").is_in(documents.implode()), reason="duplicate"
    )
    kept = store.scan(live, "chunks").select("id", "source_path", number="chunk_number")
    pairs = duplicates.select("document_id", "chunk_number", id="duplicate_of").join(kept, on="id")
    return pairs.drop("id").collect().rows_by_key(["document_id", "chunk_number"], unique=True)


def _judged(piece: dict[str, Any], twin: tuple[str, int] | None) -> dict[str, Any]:
    verdict = {"reason": "duplicate", "duplicate_of": twin} if twin else {}
    return {key: value for key, value in (piece | verdict).items() if value not in (None, "")}
