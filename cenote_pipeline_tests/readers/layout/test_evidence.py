"""What the file has whole stays whole, and what is given up is marked."""

from dataclasses import replace

import pytest
from reportlab.lib.utils import simpleSplit
from reportlab.platypus import Table

from cenote_pipeline.chunking import chunks_of, cut
from cenote_pipeline.document.encoding import decode_document, encode_document
from cenote_pipeline.document.tables import Cell
from cenote_pipeline.readers.layout import compose, page
from cenote_pipeline.readers.layout.evidence import Evidence
from cenote_pipeline.settings import Settings
from cenote_pipeline_tests.readers.pdf.printing import (
    BOLD,
    HEIGHT,
    PROSE,
    flowed,
    printed,
    read,
    removed,
    texts,
)

GRID = [("GRID", (0, 0), (-1, -1), 0.5, "black")]


def doubts(document):
    return {c.metadata.get("doubt") for c in chunks_of(document, cut(document, Settings()))}


def test_a_note_in_the_margin_stays_out_of_the_sentence_beside_it():
    def draw(sheet):
        sheet.paragraph(width=380)
        sheet.put(490, 120, "Pilots")

    assert texts(read(printed(draw)), "paragraph") == [PROSE, "Pilots"]


def test_two_addresses_side_by_side_are_read_in_turn():
    left = ["Petrel Lines", "Dock Gate", "Oban", "Scotland"]
    right = ["Harbour Board", "Old Quay", "Leith", "Britain"]

    def draw(sheet):
        for x, lines in (72, left), (350, right):
            sheet.y = 120
            for line in lines:
                sheet.line(line, x=x)

    assert read(printed(draw)).content.split() == " ".join(left + right).split()


def test_values_that_are_filled_in_later_follow_their_names():
    fields = {"Vessel:": "Petrel", "Flag:": "Malta", "Master:": "Okafor"}

    def draw(sheet):
        for x, lines in (72, fields), (200, fields.values()):
            sheet.y = 120
            for line in lines:
                sheet.line(line, x=x)

    assert read(printed(draw)).content.split() == [word for pair in fields.items() for word in pair]


def test_a_column_cut_does_not_part_a_name_from_its_figure():
    items = {f"Mooring rope of the {kind} kind": "14.50" for kind in ("red", "blue", "green")}
    pieces = [
        page.Line(x, 100 + 14 * at, x + 6 * len(text), 111 + 14 * at, text, 11)
        for at, row in enumerate(items.items())
        for x, text in zip((72, 450), row, strict=True)
    ]
    names, figures = set(pieces[::2]), set(pieces[1::2])
    assert not Evidence(pieces).allows_cut(names, figures, set())
    assert Evidence(pieces[::2] + pieces[1::2]).allows_cut(names, figures, set())


def test_a_grid_that_cuts_sentences_is_given_up_and_the_page_is_in_doubt():
    def draw(sheet):
        for x in (72, 310):
            sheet.y = 120
            sheet.paragraph(x=x, width=210)
        sheet.canvas.grid([66, 300, 540], [HEIGHT - 110 - 13.75 * n for n in range(6)])

    document = decode_document(encode_document(read(printed(draw))))
    assert texts(document, "paragraph") == [PROSE, PROSE]
    assert doubts(document) == {"page"}


def test_a_sure_page_has_no_doubt():
    assert doubts(read(printed(lambda sheet: sheet.paragraph()))) == {None}


@pytest.mark.parametrize("cells", [["Tar"], ["Tar", "Oak", "Oak"]], ids=["lost", "doubled"])
def test_a_table_must_have_each_word_once(cells):
    pieces = [page.Line(0, 0, 20, 10, "Tar", 10), page.Line(50, 0, 70, 10, "Oak", 10)]
    whole = page.Table(0, 0, 70, 10, [[Cell("Tar"), Cell("Oak")]], frozenset(pieces), pieces)
    assert Evidence(pieces).allows(whole)
    assert not Evidence(pieces).allows(replace(whole, rows=[[Cell(text) for text in cells]]))


def test_words_that_the_layout_loses_are_recorded():
    line = page.Line(72, 200, 300, 211, "The pilot boards at the buoy.", 11)
    layout = page.PageLayout(1, 600, 800, [line], drawn=f"{line.text} Tugs wait")
    document = compose([layout], "pdf", {})
    assert removed(document, "unreadable") == ["Tugs wait"]
    assert doubts(document) == {"page"}


def test_a_first_row_of_values_names_no_columns():
    rows = [
        [f"Ref: 4{n}8-22-7", name, f"max. 1{n},5%"] for n, name in enumerate(["Tar", "Oil", "Wax"])
    ]
    document = read(flowed(Table(rows, 120, style=GRID)))
    assert texts(document, "table_row") == [" | ".join(row) for row in rows]


def test_rows_without_labels_are_in_doubt():
    rows = [[name, "1.5", "2.5"] for name in ("Tar", "Oil", "Wax")]
    assert doubts(read(flowed(Table(rows, 120, style=GRID)))) == {"table"}


def test_a_caption_is_no_level_of_the_header():
    def draw(sheet):
        sheet.put(72, 100, "Table 4.", font=BOLD)
        sheet.put(215, 100, "Landings at the quays of the estate", font=BOLD)
        for at, row in enumerate(
            [("Quay", "Cod", "Hake"), ("North", "1.5", "2.5"), ("South", "3.5", "4.5")]
        ):
            for x, text in zip((72, 240, 340), row, strict=True):
                sheet.put(x, 116 + 15 * at, text, font="Helvetica" if at else BOLD)

    assert texts(read(printed(draw)), "table_row")[0] == "Quay: North | Cod: 1.5 | Hake: 2.5"


def test_a_row_goes_on_to_the_cells_that_are_drawn_with_it():
    """Its cells are centred on each other, so no line of one is level with a line of the next."""
    rows = [
        ["Term", "Meaning"],
        *([term, "Bringing a ship\nto its berth"] for term in ("Pilotage", "Towage")),
    ]
    style = [("VALIGN", (0, 0), (-1, -1), "MIDDLE"), ("FONT", (0, 0), (-1, 0), BOLD)]
    assert texts(read(flowed(Table(rows, 120, style=style))), "table_row") == [
        f"Term: {term} | Meaning: Bringing a ship to its berth" for term in ("Pilotage", "Towage")
    ]


def test_two_columns_that_are_drawn_line_by_line_are_still_read_in_turn():
    lines = simpleSplit(PROSE, "Helvetica", 11, 210)

    def draw(sheet):
        for line in [*lines, "It is done.", *lines, "It is done."]:
            sheet.put(72, sheet.y, line)
            sheet.line(line, x=310)

    assert read(printed(draw)).content.split() == f"{PROSE} It is done.".split() * 4


def test_long_names_that_are_drawn_with_their_values_are_no_column():
    rows = [
        (f"Permitted use of the {side} quay", "Landing of fish and ice from small boats")
        for side in ("north", "south", "east", "west")
    ]

    def draw(sheet):
        for at, (name, value) in enumerate(rows):
            sheet.put(72, sheet.y, name)
            sheet.line(value, x=300)
            if at == 1:
                sheet.line("Ask the warden first")

    assert " ".join(rows[0]) in read(printed(draw)).content
