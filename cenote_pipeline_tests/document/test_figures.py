import pytest

from cenote_pipeline.document.figures import kind_of
from cenote_pipeline.readers.layout.tables.entries import kind_of as kind_on_a_page


@pytest.mark.parametrize(
    ("text", "in_a_grid", "on_a_page"),
    [
        ("₽1,200", "number", "figure"),
        ("EUR 1,200", "number", "figure"),
        ("1'200.50 CHF", "number", "figure"),
        ("(US$ 4.5)", "number", "figure"),
        ("<0.05†", "number", "figure"),
        ("2023/24", "year", "period"),
        ("2024-03-31", "date", "period"),
        ("n.d.", "blank", "nil"),
        ("Pier 4", "text", "words"),
    ],
)
def test_a_grid_and_a_page_know_the_same_figures(text, in_a_grid, on_a_page):
    assert (kind_of(text), kind_on_a_page(text)) == (in_a_grid, on_a_page)
