"""Ranking chunks for queries: by keywords with bm25s, or by an embedding model."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from cenote_pipeline.errors import ConfigurationError, missing_extra
from cenote_pipeline.reporting.terms import stems_of, terms_of

Hits = list[tuple[int, float]]
"""Row numbers with their scores, best first."""
Ranker = Callable[[Iterable[pl.DataFrame], list[str], int], list[Hits]]
"""Takes batches of chunks with `content` and `language`, the queries, and how many hits to give."""

_OTHER = 0
"""Stands for every word that no query has. BM25 needs only their number, so the index is small."""
_BATCH = 5000


def rank_by_keywords(chunks: Iterable[pl.DataFrame], queries: list[str], depth: int) -> list[Hits]:
    """A chunk that shares no word with a query is no hit."""
    import bm25s

    asked = _query_terms(queries, bm25s.stopwords.STOPWORDS_EN)
    vocabulary = {term: n for n, term in enumerate(sorted({t for q in asked for t in q}), 1)}
    padding = cache(lambda length: [_OTHER] * length)
    corpus = [
        found + padding(max(0, length - len(found))) if found else padding(length)
        for frame in chunks
        for batch in frame.iter_slices(_BATCH)
        for found, length in _match(batch, vocabulary)
    ]
    if not vocabulary or not any(corpus):
        return [[] for _ in queries]
    index = bm25s.BM25()
    index.index((corpus, {"": _OTHER} | vocabulary), show_progress=False)
    hits = (_best(index.get_scores(terms), depth) if terms else [] for terms in asked)
    return [[(row, score) for row, score in best if score > 0] for best in hits]


def embedding_ranker(name: str) -> Ranker:
    """Cosine similarity under a sentence-transformers model. Each text is embedded once."""
    model = _load_model(name)
    vectors: dict[str, Any] = {}

    def rank(chunks: Iterable[pl.DataFrame], queries: list[str], depth: int) -> list[Hits]:
        texts = [text for frame in chunks for text in frame["content"]]
        if not texts:
            return [[] for _ in queries]
        if new := [text for text in texts if text not in vectors]:
            embedded = model.encode_document(new, normalize_embeddings=True)
            vectors.update(zip(new, embedded, strict=True))
        matrix = np.stack([vectors[text] for text in texts])
        asked = model.encode_query(queries, normalize_embeddings=True)
        return [_best(matrix @ query, depth) for query in asked]

    return rank


def _load_model(name: str) -> Any:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise missing_extra("embeddings", "Ranking with an embedding model") from None
    try:
        return SentenceTransformer(name)
    except (OSError, ValueError) as error:
        raise ConfigurationError(
            f"The model {name} cannot be loaded ({type(error).__name__}). "
            "Give a sentence-transformers model's name or folder."
        ) from None


def _query_terms(queries: list[str], stop_words: Iterable[str]) -> list[list[str]]:
    rows = terms_of(pl.Series(queries, dtype=pl.String)).rows_by_key("row")
    terms = [{term for (term,) in rows[number]} for number in range(len(queries))]
    return [sorted(own.difference(stop_words) or own) for own in terms]


def _match(chunks: pl.DataFrame, vocabulary: dict[str, int]) -> Iterable[tuple[Any, ...]]:
    """For each chunk, the numbers of the queries' terms in it, and its length in terms."""
    languages = chunks.select(pl.col("language").fill_null("")).with_row_index("row")
    terms = terms_of(chunks["content"])
    found = [pl.DataFrame(schema={"row": pl.UInt32, "number": pl.Int64})]
    for (language,), rows in languages.group_by("language"):
        own = terms.filter(pl.col("row").is_in(rows["row"].implode()))
        forms = _forms(own["term"].unique().to_list(), vocabulary, str(language))
        found.append(own.join(forms, on="term").drop("term"))
    return (
        languages.join(pl.concat(found).group_by("row").agg("number"), on="row", how="left")
        .join(terms.group_by("row").len(), on="row", how="left")
        .sort("row")
        .select("number", pl.col("len").fill_null(0))
        .iter_rows()
    )


def _forms(terms: list[str], vocabulary: dict[str, int], language: str) -> pl.DataFrame:
    """Each `term` that is a form of a query's term in this language, with that one's `number`."""
    schema = {"term": pl.String, "stem": pl.String}
    present, wanted = (
        pl.DataFrame([words, stems_of(words, language)], schema, orient="col")
        for words in (terms, list(vocabulary))
    )
    wanted = wanted.select("stem", number=pl.Series(list(vocabulary.values()), dtype=pl.Int64))
    return present.join(wanted, on="stem").drop("stem")


def _best(scores: Any, depth: int) -> Hits:
    return [(int(row), float(scores[row])) for row in np.argsort(-scores, kind="stable")[:depth]]
