from hypothesis import given, settings
from hypothesis import strategies as st

from cenote_pipeline.document.builder import DocumentBuilder
from cenote_pipeline.readers.grids.cells import Grid
from cenote_pipeline.readers.grids.regions import write_grid
from cenote_pipeline_tests.readers.office.files import lines


def read(*rows, spans=None):
    grid, builder = Grid(spans=spans or {}), DocumentBuilder()
    for number, row in enumerate(rows):
        grid.add_row(number, row.split(","))
    write_grid(builder, grid, title_level=1)
    return lines(builder.build("csv"))


def test_titles_and_remarks_are_not_taken_for_the_header():
    assert read("Fees", "Issued,2024-03-01", "Port,Fee,Tax", "Oban,4,1", "", "Paid yearly.") == [
        "# Fees",
        "Issued | 2024-03-01",
        "Port: Oban | Fee: 4 | Tax: 1",
        "Paid yearly.",
    ]


def test_data_without_a_header_is_not_labelled_with_its_first_row():
    assert read("Oban,4", "Wick,6") == ["Oban | 4", "Wick | 6"]


def test_years_are_names_over_other_figures():
    assert read(",2023,2024", "Oban,4,5") == ["Oban | 2023: 4 | 2024: 5"]


def test_a_table_goes_on_after_blank_rows():
    assert read("Port,Fee", "", "Oban,4", "", "East", "Wick,6", "Ayr,7") == [
        "Port: Oban | Fee: 4",
        "East",
        "Port: Wick | Fee: 6",
        "Port: Ayr | Fee: 7",
    ]


def test_tables_under_each_other_have_their_own_titles_and_headers():
    assert read("Fees", "Port,Fee", "Oban,4", "", "Fleet", "Boat,Hull", "Tern,oak") == [
        "# Fees",
        "Port: Oban | Fee: 4",
        "# Fleet",
        "Boat: Tern | Hull: oak",
    ]


def test_titled_tables_of_words_alone_have_their_own_headers():
    assert read("Port,Coast", "Oban,west", "", "Fleet", "Boat,Hull", "Tern,oak")[1:] == [
        "# Fleet",
        "Boat: Tern | Hull: oak",
    ]


def test_tables_side_by_side_are_read_one_after_the_other():
    assert read("Port,Fee,,Boat,Crew", "Oban,4,,Tern,2", "Wick,6") == [
        "Port: Oban | Fee: 4",
        "Port: Wick | Fee: 6",
        "Boat: Tern | Crew: 2",
    ]


def test_tables_that_touch_at_a_corner_are_two():
    assert read("Port,Fee", "Oban,4", ",,Boat,Crew", ",,Tern,2")[1:] == ["Boat: Tern | Crew: 2"]


def test_an_empty_column_inside_a_table_parts_nothing():
    assert read("Port,Fee,,Tax,Due", "Oban,4,,1,5") == ["Port: Oban | Fee: 4 | Tax: 1 | Due: 5"]


def test_a_line_of_two_cells_above_a_table_is_not_its_header():
    assert read("Acme,Price list", "", "Port,Fee", "Oban,4") == [
        "Acme | Price list",
        "Port: Oban | Fee: 4",
    ]


def test_sections_of_a_questionnaire_share_its_header():
    rows = read("Question,Answer", "Insured?,Yes", "", "Crew", "Trained?,No", "Rested?,Yes")
    assert rows[1:] == [
        "Crew",
        "Question: Trained? | Answer: No",
        "Question: Rested? | Answer: Yes",
    ]


def test_a_form_has_no_header():
    assert read("Vessel:,Tern", "Flag:,Malta") == ["Vessel: Tern", "Flag: Malta"]


def test_one_column_of_values_is_labelled():
    assert read("Port", "Oban", "Wick") == ["Port: Oban", "Port: Wick"]


def test_a_merged_label_reaches_over_rows_that_are_otherwise_blank():
    rows = read("Coast,Port", "West,Oban", "", ",Ayr", spans={(1, 0): (3, 1)})
    assert rows == ["Coast: West | Port: Oban", "Coast: West | Port: Ayr"]


@settings(derandomize=True, database=None, deadline=None, max_examples=500)
@given(
    st.lists(st.lists(st.sampled_from(["", "", "w", "w", "5"]), max_size=6), max_size=8),
    st.dictionaries(*[st.tuples(st.integers(n, 4), st.integers(n, 4)) for n in (0, 1)], max_size=3),
)
def test_no_visible_cell_is_lost_whatever_the_layout(kinds, spans):
    rows = [[k and f"{k}{r}{c}" for c, k in enumerate(row)] for r, row in enumerate(kinds)]
    content = "\n".join(read(*map(",".join, rows), spans=spans))
    covered = {
        (top + r, left + c)
        for (top, left), (height, width) in spans.items()
        for r in range(height)
        for c in range(width)
        if r or c
    }
    for r, row in enumerate(rows):
        assert all(cell in content for c, cell in enumerate(row) if (r, c) not in covered)


def test_a_table_right_under_another_takes_no_label_from_it():
    assert read("INCOME", "Item,Sum", "Fares,9", "COSTS", "Item,Sum", "Fuel,4") == [
        *("# INCOME", "Item: Fares | Sum: 9"),
        *("# COSTS", "Item: Fuel | Sum: 4"),
    ]


def test_a_title_is_no_heading_over_a_later_table_without_one():
    found = read("Fees", "Port,Fee", "Oban,4", "", "Boat,Crew,Hull", "Tern,2,oak")
    assert found == ["Fees", "Port: Oban | Fee: 4", "Boat: Tern | Crew: 2 | Hull: oak"]


def test_groups_of_figures_beside_each_other_keep_the_names_of_their_rows():
    assert read(",2023,,,2024", "Port,In,Out,,In,Out", "Oban,1,2,,3,4", "Wick,5,6,,7,8")[0] == (
        "Port: Oban | 2023 / In: 1 | 2023 / Out: 2 | 2024 / In: 3 | 2024 / Out: 4"
    )


def test_a_summary_beside_a_table_is_no_part_of_its_rows():
    found = read("Item,Sum,,75,62%", "Tar,4", "Oak,5,,Spent,Left", "Elm,6,,15,9")
    assert found[:3] == ["Item: Tar | Sum: 4", "Item: Oak | Sum: 5", "Item: Elm | Sum: 6"]
    assert found[-1] == "Spent: 15 | Left: 9"


def test_a_title_beside_a_title_names_no_column():
    spans = {(0, 0): (1, 2), (0, 3): (1, 2)}
    found = read("Catch by port,,,A chart", "Port,Tons", "Oban,4", spans=spans)
    assert found[-1] == "Port: Oban | Tons: 4"
