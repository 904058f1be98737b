"""The lake's search, on chunks that are in no lake."""

from hashlib import sha256

import numpy as np
import polars as pl

from cenote_pipeline.embedding import open_embedder
from cenote_pipeline.embedding.model import Matrix, Model
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.lake.vectors import packs_of
from cenote_pipeline.pipeline.vectors import BATCH_TEXTS
from cenote_pipeline.search.keywords import LABELS, KeywordIndex
from cenote_pipeline.search.ranking import Corpus


class TrialSearch:
    """Each text is embedded once, and not at all if the lake has its vector."""

    def __init__(self, store: OrganizationStore, model: Model | None) -> None:
        self._packs = model and packs_of(store, model)
        self._embedder = model and open_embedder(model)
        self._vectors: dict[str, Matrix] = {}
        self._questions: dict[str, Matrix] = {}

    def rank(
        self, chunks: pl.DataFrame, questions: list[str], limit: int
    ) -> list[list[tuple[int, float]]]:
        """The chunks are distinct, and have `content`, `document_id`, `name` and `language`."""
        hashes = [sha256(text.encode()).hexdigest() for text in chunks["content"]]
        unlabelled = {name: pl.lit(None, pl.String) for name in LABELS if name not in chunks}
        chunks = chunks.with_columns(id=pl.Series(hashes, dtype=pl.String), **unlabelled)
        (index := KeywordIndex()).update([], [chunks])
        corpus, matrix = Corpus(chunks, index), self._matrix(chunks)
        return [
            corpus.rank(
                text,
                corpus.documents,
                limit,
                None if matrix is None else matrix @ self._asked(text),
            )
            for text in questions
        ]

    def _asked(self, question: str) -> Matrix:
        assert self._embedder
        if question not in self._questions:
            self._questions[question] = self._embedder.question(question)
        return self._questions[question]

    def _matrix(self, chunks: pl.DataFrame) -> Matrix | None:
        if not self._packs or not self._embedder:
            return None
        kept = self._packs.get(chunks["id"].filter(~chunks["id"].is_in(list(self._vectors))))
        self._vectors.update(
            zip(kept["content_hash"], map(np.asarray, kept["vector"]), strict=True)
        )
        for batch in chunks.remove(pl.col("id").is_in(list(self._vectors))).iter_slices(
            BATCH_TEXTS
        ):
            for numbers, vectors in self._embedder.passages(batch["content"].to_list()):
                self._vectors.update(zip(batch["id"].gather(numbers), vectors, strict=True))
        if not self._vectors:
            return None
        refused = np.full_like(next(iter(self._vectors.values())), np.nan)
        return np.stack([self._vectors.get(key, refused) for key in chunks["id"]])
