import random
from dataclasses import replace
from statistics import mean, stdev

import pytest

from cenote_pipeline.reporting.questions import Question
from cenote_pipeline.reporting.recall import Retrieved, compare_recalls, recall_within

QUESTION = Question(1, "?", "", frozenset({" a b c ", " f g h "}), frozenset({"right"}))
RANKED = [
    Retrieved((" a b c ",), 100, ["wrong"]),
    Retrieved((" a b c d e f g h ",), 100, ["right"]),
]


@pytest.mark.parametrize(("budget", "recall"), [(100, 0), (150, 0.5), (200, 1), (900, 1)])
def test_only_the_right_documents_text_within_the_budget_counts(budget, recall):
    assert recall_within(QUESTION, RANKED, budget) == recall


def test_a_document_alone_is_found_or_not():
    question = replace(QUESTION, phrases=frozenset())
    assert [recall_within(question, RANKED, budget) for budget in (100, 101)] == [0, 1]


def test_intervals_agree_with_the_normal_approximation_and_are_paired():
    chance = random.Random(1)
    base = [chance.random() for _ in range(400)]
    gains = [chance.gauss(0.01, 0.02) for _ in base]
    recalls = [base, [b + g for b, g in zip(base, gains, strict=True)]]
    first, second = compare_recalls(recalls)

    def expected(values):
        return [mean(values) + sign * 1.96 * stdev(values) / 20 for sign in (-1, 1)]

    assert first["recall_interval"] == pytest.approx(expected(base), abs=0.002)
    assert second["gain_interval"] == pytest.approx(expected(gains), abs=0.0003)
    assert compare_recalls(recalls) == [first, second]


def test_more_rivals_widen_a_gains_interval():
    chance = random.Random(2)
    recalls = [[chance.random() for _ in range(50)] for _ in range(9)]
    low, high = compare_recalls(recalls[:2])[1]["gain_interval"]
    wide_low, wide_high = compare_recalls(recalls)[1]["gain_interval"]
    assert wide_low < low and high < wide_high
