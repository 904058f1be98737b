import pytest

from cenote_pipeline.readers.reading import extract
from cenote_pipeline.settings import Settings
from cenote_pipeline_tests.readers.pdf.printing import BOLD, PROSE, printed


def title(*lines, stated="untitled", paragraphs=2):
    """Of a PDF that opens with these lines, each a text and its size."""

    def draw(sheet):
        sheet.canvas.setTitle(stated)
        for text, size in lines:
            sheet.line(text, size, BOLD if size > 11 else "Helvetica", after=size / 3)
        for _ in range(paragraphs):
            sheet.paragraph()

    return extract(printed(draw), "pdf", Settings()).title


@pytest.mark.parametrize(
    "stated",
    [
        "doi:10.1000/182",
        "Impress",
        "0000123456-24-000007",
        "Présentation PowerPoint",
        "tides_final_v2",
        "Exhibit 10.2",
        "Maritime and Coastguard Agency",
    ],
)
def test_a_property_that_is_no_title_gives_way_to_the_page(stated):
    assert title(("Tides of the Sound", 20), stated=stated) == "Tides of the Sound"
    assert title(stated=stated) is None


@pytest.mark.parametrize("stated", ["Working with an Agency", "港の規則", "Pilots in 2024"])
def test_a_chosen_property_is_kept(stated):
    assert title(("Tides of the Sound", 20), stated=stated) == stated


def test_a_property_that_the_text_never_mentions_is_left_over_from_a_template():
    assert title(("Tides", 20), stated="Canteen menu", paragraphs=12) == "Tides"
    assert title(("Tides", 20), stated="Pilot rules", paragraphs=12) == "Pilot rules"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([("Exhibit 4.1", 20), ("Tides of", 18), ("the Sound", 18)], "Tides of the Sound"),
        ([("Exhibit 4.1", 11), ("CONFIDENTIAL", 11), ("TOWAGE CONTRACT", 11)], "TOWAGE CONTRACT"),
        ([("LEASE AND", 11), ("TOWAGE AGREEMENT", 11)], "LEASE AND TOWAGE AGREEMENT"),
        ([("Mietvertrag über einen Liegeplatz", 11)], "Mietvertrag über einen Liegeplatz"),
        ([("HARBOUR COMMISSION", 14), ("FORM 7-B", 14), ("Tugs Ltd", 18)], "Tugs Ltd FORM 7-B"),
        ([("Tugs Ltd", 22), ("Safety Manual", 16)], "Safety Manual"),
        ([("Tugs Ltd", 22), ("14 Quay Street, Oban", 14)], None),
        ([("FOR IMMEDIATE RELEASE", 14)], None),
        ([("Introduction", 16)], None),
        ([("3 Pilots", 16)], None),
        ([("Please read the attached report", 11)], None),
    ],
)
def test_the_title_is_what_a_person_would_call_the_document(lines, expected):
    assert title(*lines) == expected


def test_a_typed_contract_is_named_by_its_kind():
    text = f"Exhibit 10.2\n\nTowage Agreement\n\n{PROSE}\n"
    assert extract(text.encode(), "plain", Settings()).title == "Towage Agreement"


def test_the_first_of_several_sections_is_no_title():
    def draw(sheet):
        for name in ("Pilots", "Tugs"):
            sheet.heading(name)
            sheet.paragraph()

    assert extract(printed(draw), "pdf", Settings()).title is None
