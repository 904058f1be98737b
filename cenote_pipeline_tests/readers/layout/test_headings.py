import pytest
from reportlab.pdfbase.pdfmetrics import stringWidth

from cenote_pipeline_tests.readers.pdf.printing import BOLD, PROSE, outline, printed, read, texts


def sections(*headings):
    def draw(sheet):
        for heading in headings:
            sheet.heading(*heading)
            sheet.paragraph()

    return read(printed(draw))


def test_larger_type_ranks_higher():
    document = sections(("Arrival", 20), ("Pilots", 14), ("At night", 11), ("Tugs", 14))
    assert outline(document) == [(1, "Arrival"), (2, "Pilots"), (3, "At night"), (2, "Tugs")]


def test_numbers_rank_headings_of_one_type():
    document = sections(("1 Arrival", 11), ("1.1 Pilots", 11), ("2 Departure", 11))
    assert outline(document) == [(1, "1 Arrival"), (2, "1.1 Pilots"), (1, "2 Departure")]


def test_the_outline_outranks_the_type():
    document = sections(("4 Arrival", 11, "Arrival", 0), ("Pilots", 13, "4.1 Pilots", 1))
    assert outline(document) == [(1, "4 Arrival"), (2, "Pilots")]


def test_a_bookmark_adds_no_text_and_hides_no_heading():
    assert outline(sections(("Arrival", 15, "Scan 0001"))) == [(1, "Arrival")]


def test_a_chapter_label_and_a_wrapped_title_are_one_heading():
    def draw(sheet):
        sheet.heading("Chapter 2", 16)
        sheet.line("Ships that carry", 22, BOLD)
        sheet.line("dangerous goods", 22, BOLD, after=10)
        sheet.paragraph()

    assert outline(read(printed(draw))) == [(1, "Chapter 2 Ships that carry dangerous goods")]


@pytest.mark.parametrize("text", ["Figure 3: The basin", "Never stand under a load.", "3 May 2024"])
def test_captions_warnings_and_dates_in_bold_are_no_headings(text):
    assert outline(sections((text, 11))) == []


def test_a_line_that_only_starts_in_bold_is_no_heading():
    def draw(sheet):
        sheet.put(72, 95, "Owner:", font=BOLD)
        sheet.put(72 + stringWidth("Owner: ", BOLD, 11), 95, "Marine department")
        sheet.paragraph()

    assert texts(read(printed(draw)), "paragraph") == ["Owner: Marine department", PROSE]


def test_a_numbered_list_is_no_run_of_headings():
    def draw(sheet):
        for item in ("1. Helmet", "2. Boots", "3. Gloves"):
            sheet.line(item, after=8)
        sheet.paragraph()

    document = read(printed(draw))
    assert outline(document) == []
    assert texts(document, "list_item") == ["1. Helmet", "2. Boots", "3. Gloves"]
