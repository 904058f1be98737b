from cenote_pipeline.document.builder import DocumentBuilder
from cenote_pipeline.document.tables import Cell


def table(rows, names):
    builder = DocumentBuilder()
    builder.table([names, *rows], 1)
    return builder.build("test").content.split("\n")


def spanned(rows, header_rows):
    builder = DocumentBuilder()
    cells = [[Cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    builder.table(cells, header_rows)
    return builder.build("test").content.split("\n")


def test_blocks_slice_the_content_and_blank_text_makes_none():
    builder = DocumentBuilder()
    builder.heading(" Tide \n tables ", 2)
    builder.paragraph(" \u200b\xa0")
    builder.list_item("ebb")
    builder.list_item("neap", "a.", 2)
    builder.code("\n  \n  x = 1\n", "python")
    document = builder.build("test", title=" ", author="Zoe\u0308")
    assert [(b.kind, b.level, document.content[b.start : b.end]) for b in document.blocks] == [
        ("heading", 2, "Tide tables"),
        ("list_item", 1, "- ebb"),
        ("list_item", 2, "  a. neap"),
        ("code", 0, "```python\n  x = 1\n```"),
    ]
    assert (document.title, document.author) == (None, "Zoë")


def test_a_fence_is_longer_than_any_inside_it():
    builder = DocumentBuilder()
    builder.code("```\na\n````")
    assert builder.build("test").content == "`````\n```\na\n````\n`````"


def test_a_page_starts_at_its_first_character_also_inside_a_paragraph():
    builder = DocumentBuilder()
    builder.page(1)
    builder.paragraph("The ferry")
    builder.page(2)
    builder.extend("sails.")
    builder.page(3)
    builder.page(4)
    builder.remove("Footer")
    builder.paragraph("End.")
    document = builder.build("test")
    assert [document.content[page.start] for page in document.pages] == ["T", "s", "E", "E"]
    assert document.page_at(document.content.index("End")).number == 4
    assert [(removal.text, removal.page) for removal in document.removed] == [("Footer", 4)]


def test_each_value_stands_behind_its_name():
    rows = [["Rope", "", "extra"], ["", "4"]]
    assert table(rows, ["Item:", "Count"]) == ["Item: Rope | extra", "Count: 4"]


def test_a_row_keeps_the_places_of_its_cells_and_values():
    builder = DocumentBuilder()
    builder.table([["At 10:30", "", "Count"], ["a | b", "", "4"]], 1)
    document = builder.build("test")
    rests = [document.content[offset:] for offset in document.blocks[0].cells]
    assert rests == ["At 10:30: a | b | Count: 4", "a | b | Count: 4", "Count: 4", "4"]


def test_names_without_values_are_not_lost():
    assert table([], ["Item", "Count"]) == ["Item | Count"]
    assert table([["Rope", ""]], ["Item", "Count"]) == ["Item | Count", "Item: Rope"]
    assert spanned([["Item", "Count"], ["Rope", ""]], 1) == ["Item | Count", "Item: Rope"]


def test_an_overlong_name_is_whole_once_and_short_in_each_row():
    question = "How did you like it? " * 10
    header, row = table([["Well"]], [question])
    assert header == question.strip()
    assert row.endswith("…: Well")
    assert len(row) < 80


def test_a_table_goes_on_after_a_page_without_a_second_header():
    builder = DocumentBuilder()
    builder.table([["Item", "Count"], ["Rope", "4"]], 1)
    builder.table([["Item", "Count"], ["Tar", ""]], 1, continues=True)
    assert builder.build("test").content == "Item: Rope | Count: 4\nItem: Tar"


def test_spanning_cells_keep_the_columns():
    rows = [
        [Cell("Fares", columns=3)],
        [Cell("Route", rows=2), Cell("Price", columns=2)],
        ["Day", "Night"],
        [Cell("North", rows=2), "4", "6"],
        [Cell("free", columns=2)],
        [Cell("Closed in winter", columns=3)],
    ]
    assert spanned(rows, 3) == [
        "Fares",
        "",
        "Route: North | Price / Day: 4 | Price / Night: 6",
        "Route: North | Price / Day, Price / Night: free",
        "Closed in winter",
    ]


def test_prose_that_spans_rows_is_written_once():
    prose = "word " * 100
    lines = spanned([["Note", "Day"], [Cell(prose, rows=2), "Mon"], ["Tue"]], 1)
    assert lines == [f"Note: {prose.strip()} | Day: Mon", "Day: Tue"]
