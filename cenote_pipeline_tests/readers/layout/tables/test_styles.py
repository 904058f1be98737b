import pytest
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import PageBreak, Paragraph, Table

from cenote_pipeline_tests.readers.pdf.printing import PROSE, flowed, page_of, read, texts

ROWS = [
    ["Berth", "Cargo", "Depth"],
    ["North", "Grain and feed", "12.5"],
    ["South", "Timber", "9.0"],
    ["East", "Containers", "15.0"],
]
LABELLED = [f"Berth: {a} | Cargo: {b} | Depth: {c}" for a, b, c in ROWS[1:]]
GRID = ("GRID", (0, 0), (-1, -1), 0.5, "black")
STYLES = {
    "grid": [GRID],
    "rules under rows": [("LINEBELOW", (0, 0), (-1, -1), 0.5, "black")],
    "rules around the header": [
        ("LINEABOVE", (0, 0), (-1, 1), 0.5, "black"),
        ("LINEBELOW", (0, -1), (-1, -1), 0.5, "black"),
    ],
    "rules between columns": [
        ("LINEBEFORE", (0, 0), (-1, -1), 0.5, "black"),
        ("BOX", (0, 0), (-1, -1), 0.5, "black"),
        ("BOX", (0, 0), (-1, 0), 0.5, "black"),
    ],
    "stripes": [("ROWBACKGROUNDS", (0, 0), (-1, -1), ["#dddddd", None])],
    "no rules": [],
    "names left, figures right": [("ALIGN", (2, 1), (2, -1), "RIGHT")],
}


def text(words):
    return Paragraph(words, getSampleStyleSheet()["BodyText"])


def rows_of(*flowables):
    return texts(read(flowed(*flowables)), "table_row")


@pytest.mark.parametrize("style", STYLES)
def test_each_value_stands_behind_its_column_name(style):
    table = Table(ROWS, 120, style=STYLES[style], spaceBefore=15, spaceAfter=15)
    document = read(flowed(text(PROSE), table, text(PROSE)))
    assert texts(document, "table_row") == LABELLED
    assert texts(document, "paragraph") == [PROSE, PROSE]


@pytest.mark.parametrize("style", ["grid", "rules under rows", "no rules"])
def test_a_cell_of_several_lines_is_one_value(style):
    rows = [ROWS[0], ["North", text(PROSE), "12.5"], *ROWS[2:]]
    table = Table(rows, [80, 200, 80], style=[*STYLES[style], ("VALIGN", (0, 0), (-1, -1), "TOP")])
    assert rows_of(table) == [f"Berth: North | Cargo: {PROSE} | Depth: 12.5", *LABELLED[1:]]


def test_cells_that_span_name_or_fill_all_that_they_cover():
    rows = [["Quay", "Depth", ""], ["", "Low", "High"], ["North", "9", "12"], ["", "7", "10"]]
    spans = [("SPAN", (0, 0), (0, 1)), ("SPAN", (1, 0), (2, 0)), ("SPAN", (0, 2), (0, 3))]
    assert rows_of(Table(rows, 100, style=[GRID, *spans])) == [
        "Quay: North | Depth / Low: 9 | Depth / High: 12",
        "Quay: North | Depth / Low: 7 | Depth / High: 10",
    ]


@pytest.mark.parametrize("style", ["grid", "no rules"])
@pytest.mark.parametrize("repeated", [0, 1], ids=["header once", "header on each page"])
def test_a_table_keeps_its_names_over_pages(style, repeated):
    rows = [[f"Quay {n}", "Timber", f"{n}.5"] for n in range(130)]
    document = read(flowed(Table([ROWS[0], *rows], 120, style=STYLES[style], repeatRows=repeated)))
    assert texts(document, "table_row") == [
        f"Berth: {a} | Cargo: {b} | Depth: {c}" for a, b, c in rows
    ]
    assert page_of(document, "Quay 129") == 4


def test_a_form_of_labels_and_values_has_no_header():
    rows = [["Vessel:", "Petrel"], ["Flag:", "Malta"]]
    assert rows_of(Table(rows, 120, style=[GRID])) == ["Vessel: Petrel", "Flag: Malta"]


def test_a_list_with_hanging_numbers_is_no_table():
    rows = [["1.", "Helmet"], ["2.", "Boots"], ["3.", "Gloves"]]
    assert texts(read(flowed(Table(rows, [30, 200]))), "list_item") == [" ".join(r) for r in rows]


def test_a_frame_around_text_is_no_table():
    assert read(flowed(Table([[text(PROSE)]], 300, style=[GRID]))).content == PROSE


def test_a_second_shaded_header_renames_the_columns_below_it():
    figures = [[f"Quay {n}", f"{n}.1", f"{n}.2"] for n in range(6)]
    rows = [["Place", "Landed", "Sold"], *figures[:3], ["Place", "Stored", "Lost"], *figures[3:]]
    shades = [("BACKGROUND", (0, at), (-1, at), "#dddddd") for at in (0, 4)]
    found = rows_of(Table(rows, 120, style=[GRID, *shades]))
    assert found[2:4] == [
        "Place: Quay 2 | Landed: 2.1 | Sold: 2.2",
        "Place: Quay 3 | Stored: 3.1 | Lost: 3.2",
    ]


def test_a_row_that_a_page_break_cuts_is_one_row():
    quays = [[f"Quay {n}", "Timber", "9.0"] for n in range(30)]
    first = [ROWS[0], *quays, ["North", "Grain, of which a part", "12.5"]]
    second = [ROWS[0], ["", "is kept in the silo", ""], ROWS[2]]
    found = rows_of(Table(first, 120, style=[GRID]), PageBreak(), Table(second, 120, style=[GRID]))
    assert found[-2:] == [
        "Berth: North | Cargo: Grain, of which a part is kept in the silo | Depth: 12.5",
        LABELLED[1],
    ]


def test_numbered_clauses_between_rules_are_no_table():
    rows = [[f"3.{n}", text(PROSE)] for n in range(1, 5)]
    style = [*STYLES["rules under rows"], ("VALIGN", (0, 0), (-1, -1), "TOP")]
    assert rows_of(Table(rows, [40, 380], style=style)) == []
