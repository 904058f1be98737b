from dataclasses import replace

import pytest

from cenote_pipeline.chunking import cut
from cenote_pipeline.chunking.coverage import lost_spans
from cenote_pipeline.chunking.rejections import mark_rejections
from cenote_pipeline.readers.text.parsing import parse_text
from cenote_pipeline.settings import Settings
from cenote_pipeline.workers.realign import realign


def table(numbers):
    return "| Port | Fee |\n|-|-|\n" + "".join(f"| Quay{n} | {n} |\n" for n in numbers)


def contents(text, **settings):
    return [chunk.content for chunk in cut(parse_text(text, "markdown"), Settings(**settings))]


def test_each_chunk_repeats_the_sentence_that_leads_into_its_table():
    found = contents(f"# Dues\n\nAll must pay. The fees are (in millions):\n\n{table(range(200))}")
    assert len(found) > 2
    assert all(c.startswith("Dues\n\nThe fees are (in millions):\nPort: ") for c in found[1:])


def test_a_title_reaches_neither_the_next_table_nor_the_text_after():
    found = contents(
        f"Table 1: Fees\n\n{table(range(3))}\n{table(range(200))}\n{'Pay soon. ' * 300}"
    )
    assert [number for number, chunk in enumerate(found) if "Table 1" in chunk] == [0]


def test_a_sentence_that_only_stands_above_a_table_is_not_repeated():
    found = contents(f"We sailed in May.\n\n{table(range(200))}")
    assert not any("sailed" in chunk for chunk in found[1:])


def test_what_a_step_redacts_in_a_title_is_in_no_chunk():
    document = parse_text(f"Fees of Ann Lee\n\n{table(range(200))}", "markdown")
    redacted = replace(document, content=document.content.replace("Ann Lee", "[name]"))
    found = cut(realign(document, redacted), Settings())
    assert len(found) > 2 and all(c.content.startswith("Fees of [name]\n") for c in found)


@pytest.mark.parametrize("most", [1, 2, 5])
def test_table_rows_limits_each_chunk_which_keeps_its_heading_title_and_names(most):
    text = f"# Dues\n\nFees\n\n{table(range(40))}\n## North\n\nFees\n\n{table(range(40, 42))}"
    document, settings = parse_text(text, "markdown"), Settings(table_rows=most)
    found = cut(document, settings)
    assert not lost_spans(document.content, found)
    assert max(chunk.content.count("Quay") for chunk in found) == most
    for chunk in found:
        assert chunk.content.startswith("Dues") and "\nFees\n" in chunk.content
        assert chunk.content.count("Port: Quay") == chunk.content.count(" | Fee: ") > 0


def test_a_short_row_on_its_own_is_not_rejected():
    document = parse_text(table(range(3)), "markdown")
    settings = Settings(table_rows=1, min_chunk_size=30)
    found = mark_rejections(document, cut(document, settings), settings)
    assert [chunk.rejected for chunk in found] == [None] * 3


def test_a_new_row_changes_only_the_chunks_next_to_it():
    before, after = (contents(table(rows), table_rows=4) for rows in (range(1, 200), range(200)))
    assert len(set(after) - set(before)) <= 4


def test_table_rows_changes_nothing_without_a_table():
    text = "# Dues\n\n" + "All must pay before they sail. " * 200
    assert contents(text, table_rows=1) == contents(text)


@pytest.mark.parametrize(
    "row", ["| No | Drill |\n|-|-|\n| K-7 | {} |", "| Drill | No |\n|-|-|\n| {} | K-7 |"]
)
def test_each_piece_of_a_long_row_says_which_row_it_is(row):
    found = contents(row.format(" ".join(f"Step {n} is signed." for n in range(60))), chunk_size=80)
    assert len(found) > 3
    assert all(text.count("No: K-7") == 1 for text in found)
