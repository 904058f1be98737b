import pytest

from cenote_pipeline.document.numbering import number_of, parts_of, roman
from cenote_pipeline.readers.text.plain.numbering import numbered_headings

TEXT = "The harbour is dredged every spring."


@pytest.mark.parametrize(
    ("line", "value"),
    [("第二章 港湾", 2), ("第二十一条", 21), ("Anlage 2", 2), ("Annex C", 3), ("BOOK TWENTY", 20)],
)
def test_a_page_and_plain_text_know_the_same_divisions(line, value):
    assert number_of(line).parts == (value,)
    assert [start for start, *_ in numbered_headings([line, "", TEXT])] == [0]


def test_notes_head_plain_text_only_where_they_count_up():
    first, second = (["Note 1: Tides", "", TEXT, ""], ["Note 2: Fees", "", TEXT, ""])
    assert not list(numbered_headings(first))
    assert [start for start, *_ in numbered_headings(first + second)] == [0, 4]


def test_roman_numerals_read_as_they_are_written():
    assert [parts_of(roman(n)) for n in range(1, 100)] == [(n,) for n in range(1, 100)]
