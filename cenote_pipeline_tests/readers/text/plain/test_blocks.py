import textwrap

import pytest

from cenote_pipeline.readers.text.parsing import parse_text

SENTENCES = (
    "The Harbour Board met on Monday. It set the fee at 12. Nobody spoke - not even Ann. " * 4
)


def blocks(text):
    document = parse_text(text, "plain")
    return [(block.kind, document.content[block.start : block.end]) for block in document.blocks]


@pytest.mark.parametrize("width", range(28, 81, 4))
def test_a_hard_wrap_is_no_boundary(width):
    for text in (SENTENCES, f"{SENTENCES} See {'a/' * 90} {SENTENCES * 3}and so on"):
        wrapped = textwrap.fill(text, width, break_long_words=False)
        assert blocks(wrapped) == [("paragraph", wrapped)]


@pytest.mark.parametrize(
    "lines",
    [
        [SENTENCES.strip(), "A title", SENTENCES.strip()],
        ["Ann Moss", "12 Quay Street", "Ashwick"],
        [f"07:0{n} INFO the north gate was opened by the night porter" for n in range(4)],
    ],
)
def test_lines_that_are_not_wrapped_are_blocks_of_their_own(lines):
    assert blocks("\n".join(lines)) == [("paragraph", line) for line in lines]


def test_list_items_keep_their_markers_and_their_wrapped_lines():
    items = ["• Rope", "- An anchor\n  with chain", "  (a) Light", "12. Flares"]
    assert blocks("\n".join(["Bring:", *items])) == [
        ("paragraph", "Bring:"),
        *(("list_item", item) for item in items),
    ]


def test_rows_with_bars_are_a_table():
    assert blocks("Dog | 2\nBike | 3") == [("table_row", "Dog | 2"), ("table_row", "Bike | 3")]


@pytest.mark.parametrize("opener", ["Like so::", ".. code-block:: python"])
def test_a_literal_block_is_code_with_its_white_space(opener):
    code = "   def moor():\n\n       - 1"
    assert blocks(f"{opener}\n\n{code}\n\nDone.")[1:] == [("code", code), ("paragraph", "Done.")]


def test_only_the_marks_of_headings_are_taken_out():
    text = "Fares\n=====\n*Dogs* ride <free>.\n\n== Times ==\nAt 7."
    assert parse_text(text, "plain").content == "Fares\n\n*Dogs* ride <free>.\n\nTimes\n\nAt 7."
