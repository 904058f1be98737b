"""What stands out on a page does not head the pages after it, unless it is a heading."""

import pytest

from cenote_pipeline_tests.readers.pdf.printing import BOLD, PROSE, outline, printed, read, texts


def page(*headings):
    def draw(sheet):
        for heading in headings:
            sheet.heading(*heading)
            sheet.paragraph()

    return draw


def test_numbering_beats_capitals():
    names = ["1 Arrival", "2 AIS", "3 Tugs", "References"]
    assert outline(read(printed(page(*((name, 12) for name in names))))) == [(1, n) for n in names]


def test_a_division_holds_all_until_the_next_of_its_series():
    names = [
        "PART I",
        "Item 1. Business.",
        "ABOUT US",
        "Item 1A. Risks.",
        "PART II",
        "Item 2. Dues",
    ]
    document = read(printed(page(*((name, 11) for name in names))))
    assert outline(document) == list(zip([1, 2, 3, 2, 1, 2], names, strict=True))


def test_a_type_that_is_used_once_heads_no_heading_on_a_later_page():
    first = page(("Pilots", 13), ("GROWTH OVER FIVE YEARS", 18))
    assert outline(read(printed(page(("Dues", 13)), first, page(("Tugs", 13)))))[-1] == (1, "Tugs")


@pytest.mark.parametrize(
    "text", ["14 Quay Street, Oban", "By Ann Reed", "Total dues 4,200", "(In millions)"]
)
def test_addresses_bylines_and_subtotals_are_no_headings(text):
    document = read(printed(page(("Pilots", 14)), page((text, 14))))
    assert outline(document) == [(1, "Pilots")]


def test_a_word_in_a_diagram_is_no_heading():
    def diagram(sheet):
        page(("Pilots", 14))(sheet)
        sheet.put(260, 260, "RADAR", 20, BOLD)
        sheet.put(265, 290, "raw echoes")
        sheet.y = 400
        sheet.paragraph()

    assert outline(read(printed(page(("Dues", 14)), diagram))) == [(1, "Dues"), (1, "Pilots")]


def test_of_a_cover_only_the_title_is_a_heading():
    def cover(sheet):
        sheet.line("Harbour Rules", 24, BOLD, after=60)
        sheet.line("Ann Reed and Bo Lund", 18, BOLD, after=30)
        sheet.line("Port of Oban", 18, BOLD)

    document = read(printed(cover, lambda sheet: sheet.paragraph(), page(("Pilots", 14))))
    assert outline(document) == [(1, "Harbour Rules"), (2, "Pilots")]


def test_an_exhibit_ends_the_sections_before_it():
    exhibit = page(("Exhibit 10.2", 11), ("Notices", 16))
    document = read(printed(page(("1 Pilots", 16), ("2 Tugs", 16)), exhibit))
    assert outline(document)[2:] == [(1, "Exhibit 10.2"), (2, "Notices")]


def test_a_clause_that_runs_in_with_its_text_is_not_filed_under_the_one_before():
    def draw(sheet):
        page(("1. Pilots.", 11))(sheet)
        sheet.paragraph(f"2. Term of Hire. {PROSE}")
        sheet.paragraph(f"3. Dues. {PROSE}")

    document = read(printed(draw))
    assert outline(document) == [(1, "1. Pilots."), (1, "2. Term of Hire."), (1, "3. Dues.")]
    assert texts(document, "paragraph") == [PROSE] * 3


def slide(title, label=""):
    def draw(sheet):
        sheet.canvas.setPageSize((1200, 800))
        sheet.put(72, 100, title, 32, BOLD)
        sheet.put(72, 300, "• The tide turns twice a day.", 24)
        sheet.put(500, 500, label, 48, BOLD)
        sheet.put(500, 560, label and "raw echoes and daily means", 24)

    return draw


def test_the_title_of_a_slide_heads_only_that_slide():
    document = read(printed(slide("Tides"), slide("Data", "RADAR"), slide(""), slide("Costs")))
    assert outline(document) == [(1, "Tides"), (1, "Data"), (1, "Slide 3"), (1, "Costs")]


def test_a_title_in_the_type_of_the_text_heads_the_document():
    def draw(sheet):
        sheet.line("Towage Agreement")
        sheet.paragraph()
        page(("RECITALS", 11))(sheet)

    assert outline(read(printed(draw))) == [(1, "Towage Agreement"), (2, "RECITALS")]
