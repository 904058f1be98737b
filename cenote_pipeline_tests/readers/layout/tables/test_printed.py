"""A few of the generated pages. The benchmark `pdf_tables` prints many more."""

from collections import Counter

from cenote_pipeline_tests.browser import page  # noqa: F401
from cenote_pipeline_tests.readers.pdf.known_tables import (
    KINDS,
    Fact,
    judge,
    printed_by,
    sample,
    verdicts,
)
from cenote_pipeline_tests.readers.pdf.printing import read


def test_figures_that_a_browser_prints_stand_behind_their_own_labels(page):  # noqa: F811
    found = Counter()
    for source in map(sample, range(2 * len(KINDS))):
        found += verdicts(source, read(printed_by(page, source)).content)
    # Fonts differ between machines, and with them the breaks of lines and pages.
    assert found["right"] >= 0.95 * found.total() > 500
    assert found["wrong"] <= 0.01 * found.total()


def test_the_judge_tells_a_wrong_label_from_none():
    fact = Fact("1,100", "Fuel", ("2031",), {"2030"})
    lines = {
        "Fuel | 2031: $1,100": "right",
        "Fuel | 1,100": "unlabelled",
        "Fuel | 2030: 1,100": "wrong",
        "Rent | 2031: 1,100": "wrong",
        "Fuel | 2031: 1,100 1,200": "wrong",
        "Fuel | 2031: 1,100 | 2031: 1,100": "wrong",
        "Fuel": "wrong",
    }
    assert {line: judge(fact, line) for line in lines} == lines
