"""No library writes these formats, so LibreOffice saved the two files in `saved/`."""

import lzma
from pathlib import Path

import pytest

from cenote_pipeline.document.flow import Table, Text
from cenote_pipeline.readers.office.doc import _may_hide
from cenote_pipeline.readers.office.slides import Shape
from cenote_pipeline.readers.office.tiled_tables import with_tables
from cenote_pipeline_tests.readers.named import error_code, read
from cenote_pipeline_tests.readers.office.files import lines, removed


def old_file(kind):
    return lzma.decompress((Path(__file__).with_name("saved") / f"fees.{kind}.xz").read_bytes())


@pytest.mark.parametrize("name", ["a.doc", "a.docx", "a"])
def test_an_old_word_file_reads_as_word_shows_it(name):
    document = read(name, old_file("doc"))
    assert lines(document) == [
        *("# 1 Fees", "## 1.1 By day", "A berth of 90 m² costs ~~30~~ 40 €."),
        *("a) Call the pilot.", "Then:", "b) Wait at the buoy."),
        *("Quay: North | Fee: 40", "Quay: South | Fee: 25", "Footnote: With tax."),
    ]
    assert removed(document) == ["Port office", "Comment: Check this."]
    assert (document.content_type, document.title) == ("doc", "Harbour fees")


def test_old_slides_are_pages_with_titles_notes_and_labelled_tables():
    document = read("a.ppt", old_file("ppt"))
    assert lines(document) == [
        *("# Arriving", "- Call the pilot.", "- Wait at the buoy.", "Notes: Mention the tide."),
        *(
            "# Fees",
            "Quay: North | Fee / Day: 40 | Fee / Night: 55",
            "Quay: South | Fee / Night: 30",
        ),
    ]
    assert document.page_at(document.content.index("North")).number == 2
    assert removed(document) == ["Hidden slide: 3"]


def test_old_slides_say_that_a_list_has_lost_its_numbers(monkeypatch):
    style = bytes.fromhex("0000ac0f 0c000000 00000003 01000300 01000000")
    stream = {"PowerPoint Document": style}
    monkeypatch.setattr("cenote_pipeline.readers.office.ppt.streams_of", lambda *_: stream)
    last = read("a.ppt", old_file("ppt")).removed[-1]
    assert last.reason == "unreadable" and "numbers" in last.text


def test_slides_without_dates_do_not_get_that_of_the_reading():
    undated = old_file("ppt").replace(
        "\x05Summary".encode("utf-16-le"), "\x05Nothing".encode("utf-16-le")
    )
    document = read("a.ppt", undated)
    assert (document.created, document.modified) == (None, None)


def test_max_pages_holds_for_old_slides():
    assert error_code("a.ppt", old_file("ppt"), max_pages=2) == "max_pages"


@pytest.mark.parametrize(("gap", "is_table"), [(0, True), (1500, True), (50_000, False)])
def test_boxes_are_a_table_only_if_they_touch(gap, is_table):
    corners = [(x * (900_000 + gap), y * (900_000 + gap)) for x in range(2) for y in range(2)]
    boxes = [Shape([Text("Oban")], (x, y, x + 900_000, y + 900_000)) for x, y in corners]
    assert isinstance(with_tables(boxes)[0].items[0], Table) == is_table


@pytest.mark.parametrize(
    ("record", "is_in_doubt"),
    [
        ("", False),
        ("12000af0 08000000 02040000 000a0000", True),  # a rectangle
        ("12000af0 08000000 01040000 000e0000", False),  # the page's background
        ("4dc60a 000000ff 00008000 0000", True),  # a navy paragraph
        ("4dc60a 000000ff ffff0000 0000", False),  # a yellow one
        ("12d60a 000000ff 00008000 0000", False),  # a navy cell
    ],
)
def test_an_old_word_file_is_in_doubt_if_a_box_or_a_shading_may_hide_text(record, is_in_doubt):
    navy = {"type": "paragraph", "content": [{"text": "Wren", "color": [0, 0, 128]}]}
    assert _may_hide([navy], bytes.fromhex(record)) == is_in_doubt
    table = {"type": "table", "rows": [{"cells": [{"content": [navy]}]}]}
    assert _may_hide([table], bytes.fromhex(record)) == (is_in_doubt or record.startswith("12d6"))
