from datetime import date

import pytest
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from cenote_pipeline.errors import ReadError
from cenote_pipeline.readers.office import pptx
from cenote_pipeline.settings import Settings
from cenote_pipeline_tests.readers.office.files import lines, removed, saved

TITLE_AND_BODY, TITLE_ONLY, BLANK = 1, 5, 6


@pytest.fixture
def deck():
    return Presentation()


def add_slide(deck, title=None, layout=TITLE_ONLY):
    slide = deck.slides.add_slide(deck.slide_layouts[layout if title else BLANK])
    if title:
        slide.shapes.title.text = title
    return slide


def add_box(parent, text, left=0, top=0):
    box = parent.shapes.add_textbox(left, top, 90, 90)
    box.text = text
    return box


def read(deck):
    return pptx.read(saved(deck), Settings())


def test_a_slide_is_its_title_its_bullets_and_its_notes(deck):
    slide = add_slide(deck, "Loading", TITLE_AND_BODY)
    slide.placeholders[1].text = "Lorries\nLash them"
    slide.placeholders[1].text_frame.paragraphs[1].level = 1
    slide.notes_slide.notes_text_frame.text = "Allow an hour."
    assert lines(read(deck)) == ["# Loading", "- Lorries", "  - Lash them", "Notes: Allow an hour."]


def test_slides_follow_the_show_and_a_hidden_one_keeps_its_number(deck):
    for title in ("Last", "First", "Salaries"):
        add_box(add_slide(deck, title), f"On {title}")
    deck.slides[2].element.set("show", "0")
    order = deck.element.sldIdLst
    order.append(order[0])
    document = read(deck)
    assert lines(document) == ["# First", "On First", "# Last", "On Last"]
    assert document.page_at(document.content.index("On Last")).number == 3
    assert [(r.text, r.page) for r in document.removed] == [("Hidden slide: Salaries", 2)]


def test_shapes_are_read_by_place_with_captions_over_their_texts(deck):
    slide = add_slide(deck, "Options")
    add_box(slide, "Slow but cheap", 100, 100)
    add_box(slide, "Quick but dear", 0, 100)
    add_box(slide, "Sea", 100, 0)
    add_box(slide, "Air", 0, 0)
    assert lines(read(deck))[1:] == ["Air", "Quick but dear", "Sea", "Slow but cheap"]


def test_nested_groups_are_read_and_hidden_shapes_are_not(deck):
    outer = add_slide(deck, "Deck").shapes.add_group_shape()
    add_box(outer, "Bow")
    add_box(outer.shapes.add_group_shape(), "Stern", top=200)
    add_box(outer, "Draft", top=100).element.nvSpPr.cNvPr.set("hidden", "1")
    assert lines(read(deck)) == ["# Deck", "Bow", "Stern"]


def test_a_slide_without_a_title_is_not_part_of_the_one_before(deck):
    headed, bare = add_slide(deck), add_slide(deck)
    add_box(headed, "Text", top=100)
    add_box(headed, "Top line")
    add_box(bare, "Alone")
    assert lines(read(deck)) == ["# Top line", "Text", "# Slide 2", "Alone"]


def test_numbered_bullets_count_from_their_start(deck):
    for paragraph in add_box(add_slide(deck, "Steps"), "Stop\nLook").text_frame.paragraphs:
        properties = paragraph._p.get_or_add_pPr()
        tag = properties.tag.replace("pPr", "buAutoNum")
        properties.append(properties.makeelement(tag, type="alphaLcParenR", startAt="2"))
    assert lines(read(deck))[1:] == ["b) Stop", "c) Look"]


def test_a_table_is_labelled_rows(deck):
    table = add_slide(deck, "Fees").shapes.add_table(3, 2, 0, 0, 900, 900).table
    for index, text in enumerate(["Port", "Fee", "Oban", "4", "", "6"]):
        table.cell(*divmod(index, 2)).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    assert lines(read(deck))[1:] == ["Port: Oban | Fee: 4", "Port: Oban | Fee: 6"]


def test_a_chart_gives_its_title_and_values(deck):
    values = CategoryChartData(number_format="0%")
    values.categories = ["May", "June"]
    values.add_series("On time", (0.9, 0.85))
    frame = add_slide(deck, "Service").shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9, 9, values)
    frame.chart.chart_title.text_frame.text = "Arrivals"
    assert lines(read(deck))[1:] == ["Arrivals", "May | On time: 90%", "June | On time: 85%"]


def test_a_footer_is_recorded_and_left_out(deck):
    footer = add_slide(deck, "Fees", TITLE_AND_BODY).placeholders[1]
    footer.text = "Internal"
    footer.element.ph.set("type", "ftr")
    document = read(deck)
    assert (lines(document), removed(document)) == (["# Fees"], ["Internal"])


def test_too_many_slides_fail_with_the_name_of_the_limit(deck):
    add_slide(deck, "One")
    add_slide(deck, "Two")
    with pytest.raises(ReadError, match="2 slides") as caught:
        pptx.read(saved(deck), Settings(max_pages=1))
    assert caught.value.code == "max_pages"


def test_a_series_that_is_filtered_out_of_a_chart_is_not_read(deck):
    values = CategoryChartData()
    values.categories = ["May"]
    values.add_series("Calls", (4,))
    values.add_series("Margin", (9,))
    chart = (
        add_slide(deck, "Service").shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9, 9, values).chart
    )
    series = chart.series[1]._element
    holder = series.getparent()
    for name in ("extLst", "ext", "filteredLineSeries"):
        holder.append(holder := holder.makeelement(name))
    holder.append(series)
    assert lines(read(deck))[1:] == ["May | Calls: 4"]


@pytest.mark.parametrize("baseline", ["30000", "30%"], ids=["transitional", "strict"])
def test_an_exponent_stays_raised(deck, baseline):
    exponent = add_box(add_slide(deck, "Load"), "10").text_frame.paragraphs[0].add_run()
    exponent.text = "3"
    exponent.font._element.set("baseline", baseline)
    assert lines(read(deck)) == ["# Load", "10³"]


def test_struck_text_is_marked(deck):
    paragraph = add_box(add_slide(deck, "Fees"), "").text_frame.paragraphs[0]
    for text, strike in (("4", "sngStrike"), ("0", "dblStrike"), (" 50", "noStrike")):
        run = paragraph.add_run()
        run.text = text
        run.font._element.set("strike", strike)
    assert lines(read(deck)) == ["# Fees", "~~40~~ 50"]


def test_a_chart_may_count_its_days_from_1904(deck):
    values = CategoryChartData()
    values.categories = [date(2020, 2, 29)]
    values.add_series("Calls", (4,))
    frame = add_slide(deck, "Service").shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9, 9, values)
    frame.chart._chartSpace.date1904.set("val", "1")
    assert lines(read(deck))[1:] == ["2024-03-01 | Calls: 4"]


def test_a_table_in_the_notes_is_read(deck):
    slide = add_slide(deck, "Fees")
    frame = slide.shapes.add_table(2, 2, 0, 0, 90, 90)
    for cell, text in zip(frame.table.iter_cells(), ["Quay", "Fee", "North", "40"], strict=True):
        cell.text = text
    slide.notes_slide.shapes._spTree.append(frame._element)
    assert lines(read(deck)) == ["# Fees", "Notes:", "Quay: North | Fee: 40"]
