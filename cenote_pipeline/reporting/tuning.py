"""Comparing chunk sizes and overlaps on the user's questions. The lake is only read."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from statistics import fmean
from typing import Any

import polars as pl

from cenote_pipeline.document.model import Document
from cenote_pipeline.errors import ConfigurationError
from cenote_pipeline.lake.rows_by_text import RowsByText
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.pipeline.stages.typed_documents import HAS_TEXT, encoded_texts
from cenote_pipeline.project.model import Plugins
from cenote_pipeline.reporting.questions import Question, locate, spell
from cenote_pipeline.reporting.ranking import Ranker, rank_by_keywords
from cenote_pipeline.reporting.recall import Retrieved, compare_recalls, recall_within
from cenote_pipeline.settings import SETTINGS, Settings
from cenote_pipeline.workers.tasks import cut_with_plugins, decode_document

ENOUGH_QUESTIONS = 20
"""With fewer, a bootstrap interval is too narrow to be trusted."""
_SMALL_CHUNK = 10
"""Tokens. Enough hits are fetched to fill a budget with chunks as small as this."""


@dataclass(frozen=True)
class Trial:
    """What to compare, and how."""

    sizes: Sequence[int]
    overlaps: Sequence[int | str]
    budgets: Sequence[int]
    sample_mb: float = 20
    ranker: Ranker = rank_by_keywords


def tune_settings(
    store: OrganizationStore,
    questions: list[Question],
    trial: Trial,
    progress: Callable[[str, int, int], object] = lambda *_: None,
) -> dict[str, Any]:
    """Each setting's recall, the live one first, and the one to move to, if any."""
    if (live := store.live()) is None:
        raise ConfigurationError(f"{store.organization} has no version yet. Run it first.")
    grid = _grid(Settings(**{k: v for k, v in live.settings.items() if k in SETTINGS}), trial)
    entries = store.scan(live, "catalogue").filter(HAS_TEXT).collect()
    texts = ((key, document.content) for key, document in _documents(store, entries))
    questions, left_out = locate(questions, entries, texts)
    if not questions:
        raise ConfigurationError(
            f"{store.organization} answers none of the questions. "
            f"Line {left_out[0]['line']}: {left_out[0]['reason']}"
        )
    sample = _sample(entries, questions, trial.sample_mb)
    documents = dict(_documents(store, sample))
    rows, recalls = [], []
    for done, settings in enumerate(grid):
        progress("Comparing", done, len(grid))
        row, recall = _measure(_chunks(documents, settings), questions, trial)
        rows.append(
            {"chunk_size": settings.chunk_size, "chunk_overlap": settings.chunk_overlap} | row
        )
        recalls.append(recall)
    results = [row | more for row, more in zip(rows, compare_recalls(recalls), strict=True)]
    return {
        "organization": store.organization,
        "questions": len(questions),
        "questions_left_out": left_out,
        "documents": sample.height,
        "documents_left_out": entries.height - sample.height,
        "results": results,
        **_verdict(results, len(questions)),
    }


def _grid(live: Settings, trial: Trial) -> list[Settings]:
    """The live settings, then each other pair of size and overlap."""
    follows_size = live.merge_below == live.chunk_size // 5
    grid = {(live.chunk_size, live.overlap_tokens): live}
    for size, overlap in product(trial.sizes, trial.overlaps):
        if isinstance(overlap, int) and overlap >= size:
            raise ConfigurationError(f"The overlap {overlap} must be less than the size {size}.")
        merge_below = size // 5 if follows_size else live.merge_below
        other = replace(live, chunk_size=size, chunk_overlap=overlap, merge_below=merge_below)
        grid.setdefault((size, other.overlap_tokens), other)
    return list(grid.values())


def _documents(store: OrganizationStore, entries: pl.DataFrame) -> Iterator[tuple[str, Document]]:
    for key, encoded in encoded_texts(RowsByText(store, "texts"), entries):
        yield key, decode_document(encoded)


def _sample(entries: pl.DataFrame, questions: list[Question], megabytes: float) -> pl.DataFrame:
    """Every document that answers a question, and others by id, which is a fixed random order."""
    answers = pl.col("text_key").is_in([key for q in questions for key in q.sources])
    ordered = entries.sort(~answers, "document_id")
    return ordered.filter(answers | (pl.col("characters").cum_sum() <= megabytes * 1e6))


def _chunks(documents: dict[str, Document], settings: Settings) -> pl.DataFrame:
    """The distinct chunks, each with the `sources` that have it."""
    rows = [
        (candidate.content, candidate.size, document.language, key)
        for key, document in documents.items()
        for candidate in cut_with_plugins(document, settings, Plugins())
        if not candidate.rejected
    ]
    schema = {"content": pl.String, "tokens": pl.Int64, "language": pl.String, "sources": pl.String}
    groups = pl.DataFrame(rows, schema, orient="row").group_by("content", maintain_order=True)
    return groups.agg(pl.first("tokens", "language"), "sources")


def _measure(
    chunks: pl.DataFrame, questions: list[Question], trial: Trial
) -> tuple[dict[str, Any], list[float]]:
    """The setting's own figures, and each question's recall, averaged over the budgets."""
    depth = max(trial.budgets) // _SMALL_CHUNK + 1
    rankings = trial.ranker([chunks], [question.text for question in questions], depth)
    words = spell(chunks["content"].to_list())
    retrieved = list(map(Retrieved, words, chunks["tokens"], chunks["sources"].to_list()))
    recalls = [
        [recall_within(question, (retrieved[row] for row, _ in hits), b) for b in trial.budgets]
        for question, hits in zip(questions, rankings, strict=True)
    ]
    by_budget = (round(fmean(column), 4) for column in zip(*recalls, strict=True))
    figures = {
        "chunks": chunks.height,
        "tokens": int(chunks["tokens"].sum()),
        "recall_by_budget": dict(zip(trial.budgets, by_budget, strict=True)),
    }
    return figures, list(map(fmean, recalls))


def _verdict(results: list[dict[str, Any]], questions: int) -> dict[str, Any]:
    better = [row for row in results if row["gain_interval"][0] > 0]
    if questions < ENOUGH_QUESTIONS:
        return {"verdict": "too_few_questions", "recommended": None}
    if better:
        best = max(better, key=lambda row: (row["recall"], -row["tokens"]))
        chosen = {key: best[key] for key in ("chunk_size", "chunk_overlap")}
        return {"verdict": "change", "recommended": chosen}
    is_ahead = results[1:] and all(row["gain_interval"][1] < 0 for row in results[1:])
    return {"verdict": "keep" if is_ahead else "no_clear_difference", "recommended": None}
