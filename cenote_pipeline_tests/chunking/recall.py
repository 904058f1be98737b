"""How much of an answer a search brings back within a budget of tokens.

The budget is the same for every chunker, so that large chunks gain nothing by their size.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import mean

import toktok

BUDGETS = (400, 1000, 2000)
HITS = 60
Search = Callable[[list[str], list[str]], Sequence[Sequence[int]]]
"""From chunks and questions to the numbers of each question's best chunks."""


def bm25(chunks: list[str], questions: list[str]) -> Sequence[Sequence[int]]:
    import bm25s
    from Stemmer import Stemmer

    options = {"stopwords": "en", "stemmer": Stemmer("english"), "show_progress": False}
    index = bm25s.BM25()
    index.index(bm25s.tokenize(chunks, **options), show_progress=False)
    queries = bm25s.tokenize(questions, **options)
    return index.retrieve(queries, k=min(HITS, len(chunks)), show_progress=False).documents


def dense(chunks: list[str], questions: list[str]) -> Sequence[Sequence[int]]:
    from sentence_transformers import SentenceTransformer, util

    model = SentenceTransformer("intfloat/e5-small-v2")
    queries = model.encode(questions, prompt="query: ")
    found = util.semantic_search(queries, model.encode(chunks, prompt="passage: "), top_k=HITS)
    return [[hit["corpus_id"] for hit in hits] for hits in found]


def mean_recall(chunks: list[tuple[str, str]], questions: list[dict], search: Search) -> float:
    """The percentage of the quotes' runs of three words that come back from the right file."""
    rankings = search([text for _, text in chunks], [asked["question"] for asked in questions])
    shares = []
    for asked, ranking in zip(questions, rankings, strict=True):
        wanted = {run for quote in asked["quotes"] for run in _runs(quote)}
        for budget in BUDGETS:
            read = _within(budget, [chunks[number] for number in ranking])
            right = [text for file, text in read if Path(file).name == asked["document"]]
            shares.append(len(wanted & {run for t in right for run in _runs(t)}) / len(wanted))
    return 100 * mean(shares)


def _within(budget: int, chunks: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    for file, text in chunks:
        if budget > 0:
            kept, size = toktok.truncate(text, budget)
            budget -= size
            yield file, kept


def _runs(text: str) -> list[tuple[str, ...]]:
    words = re.findall(r"[^\W_]+", text.casefold())
    return list(zip(words, words[1:], words[2:], strict=False)) or [tuple(words)]
