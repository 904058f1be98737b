"""How much of an answer a ranking retrieves, and whether two settings really differ in that."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from cenote_pipeline.reporting.questions import Question

CONFIDENCE = 0.95
_RESAMPLES = 5000


class Retrieved(NamedTuple):
    readings: tuple[str, ...]
    """The chunk as it is, and its table rows without their labels, as `spell` gives them."""
    tokens: int
    sources: list[str]


def recall_within(question: Question, ranked: Iterable[Retrieved], budget: int) -> float:
    """The share of the passage in the first `budget` tokens; for a document alone, 0 or 1.

    The chunk that crosses the budget counts in proportion, so no size gains by rounding.
    """
    found: set[str] = set()
    for chunk in ranked:
        if budget <= 0:
            break
        if not question.sources.isdisjoint(chunk.sources):
            if not question.phrases:
                return 1.0
            for words in chunk.readings:
                read = words[: len(words) * budget // max(1, chunk.tokens)]
                found.update(phrase for phrase in question.phrases if phrase in read)
        budget -= chunk.tokens
    return len(found) / max(1, len(question.phrases))


def compare_recalls(recalls: Sequence[Sequence[float]]) -> list[dict[str, Any]]:
    """For each row of recalls by question: its mean, and its gain on the first, with intervals.

    Every row is resampled by the same questions. The gains' intervals are widened to hold all at
    once (Bonferroni), or the best of many equal settings would often look like a winner.
    """
    scores, chance = np.array(recalls), np.random.default_rng(0)
    rows, questions = scores.shape
    means = np.array(
        [scores[:, chance.integers(questions, size=questions)].mean(1) for _ in range(_RESAMPLES)]
    )
    tail = (1 - CONFIDENCE) / 2
    return [
        {
            "recall": round(float(scores[row].mean()), 4),
            "recall_interval": _interval(means[:, row], tail),
            "gain": round(float(scores[row].mean() - scores[0].mean()), 4),
            "gain_interval": _interval(means[:, row] - means[:, 0], tail / max(1, rows - 1)),
        }
        for row in range(rows)
    ]


def _interval(samples: Any, tail: float) -> list[float]:
    return [round(float(end), 4) for end in np.quantile(samples, [tail, 1 - tail])]
