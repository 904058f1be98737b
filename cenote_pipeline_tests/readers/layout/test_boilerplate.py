from functools import partial

import pytest

from cenote_pipeline_tests.readers.pdf.printing import (
    BOLD,
    PROSE,
    Sheet,
    printed,
    read,
    removed,
    texts,
)

TOPICS = ["Anchors", "Berths", "Cranes", "Dredging", "Engines", "Fenders"]


def body(sheet, topic):
    sheet.paragraph(f"{topic} come first. {PROSE} So much for {topic.lower()}.")


def book(margin):
    def page(number, sheet):
        body(sheet, TOPICS[number - 1])
        margin(sheet, number)

    return read(printed(*(partial(page, number) for number in range(1, 7))))


PLAIN = book(lambda sheet, number: None).content


def test_headers_and_page_numbers_are_removed_and_recorded():
    document = book(lambda s, n: (s.put(72, 40, "Port Handbook"), s.put(72, 770, f"Page {n} of 6")))
    assert document.content == PLAIN
    assert [r.text for r in document.removed if r.page == 4] == ["Port Handbook", "Page 4 of 6"]


def test_a_header_that_changes_on_every_page_is_known_by_its_page_number():
    document = book(lambda s, n: (s.put(72, 40, TOPICS[n - 1]), s.put(500, 40, str(n + 10))))
    assert document.content == PLAIN


def test_a_notice_that_follows_the_text_is_removed():
    def notice(sheet, number):
        sheet.y += 30 * number
        sheet.line("This document is confidential and may not be copied or passed on", 8)
        sheet.line("without the written consent of the port authority or its agents.", 8)

    assert book(notice).content == PLAIN


def test_a_watermark_is_removed():
    def watermark(sheet, number):
        sheet.canvas.rotate(45)
        sheet.put(400, 700, "DRAFT", 80)

    document = book(watermark)
    assert (document.content, removed(document)) == (PLAIN, ["DRAFT"] * 6)


def test_numbered_headings_at_the_top_of_each_page_stay():
    document = book(lambda s, n: s.put(72, 90, f"Article {n}", font=BOLD))
    assert texts(document, "heading") == [f"Article {n}" for n in range(1, 7)]


def test_pages_of_one_line_each_keep_it():
    pages = [partial(Sheet.put, x=72, y=60, text=f"This is page {n}.") for n in range(1, 5)]
    assert read(printed(*pages)).content.count("This is page") == 4


def listing(title, numbers, sheet):
    sheet.heading(title)
    for topic, number in zip(TOPICS, numbers, strict=False):
        sheet.line(f"{topic} {'.' * 90} {number}")


def chapter(topic, sheet):
    sheet.heading(topic)
    body(sheet, topic)


@pytest.mark.parametrize("title", ["Contents", "In this booklet"])
def test_a_table_of_contents_is_removed_and_recorded(title):
    chapters = [partial(chapter, topic) for topic in TOPICS[:4]]
    document = read(printed(partial(listing, title, range(2, 6)), *chapters))
    assert texts(document, "heading")[-4:] == TOPICS[:4]
    assert document.content.count("Cranes") == 2
    assert "Dredging" in removed(document)[0]


def test_a_price_list_with_dots_stays_but_for_the_dots():
    document = read(printed(partial(listing, "Fees", [20, 35, 90, 120])))
    assert "Cranes … 90" in document.content
    assert document.removed == ()


def test_an_index_at_the_back_is_removed():
    def index(sheet):
        sheet.heading("Index")
        for number, topic in enumerate(TOPICS):
            sheet.line(topic[0], font=BOLD)
            sheet.line(f"{topic} in winter, {6 - number}")

    document = read(printed(*[partial(body, topic=f"{t}{t}") for t in "abcdefghij"], index))
    assert "winter" not in document.content
    assert "Cranes in winter, 4" in removed(document)[0]


def test_pages_that_are_copies_of_each_other_keep_their_text():
    document = read(printed(*[lambda sheet: [body(sheet, topic) for topic in TOPICS]] * 4))
    assert (document.content.count(PROSE), document.removed) == (24, ())
