"""Boxes are held against the ink of the page as a viewer draws it."""

from dataclasses import replace
from io import BytesIO

import pypdfium2 as pdfium
import pytest
from PIL import ImageOps
from reportlab.lib.utils import ImageReader
from reportlab.platypus import Table

from cenote_pipeline import Settings, StructuredChunker
from cenote_pipeline.document.boxes import Boxes
from cenote_pipeline.readers import extract
from cenote_pipeline.workers.realign import realign
from cenote_pipeline_tests.readers.pdf.printing import (
    PROSE,
    Sheet,
    flowed,
    needs_tesseract,
    printed,
    read,
    scanned,
)

OTHER = "Dues are paid at the harbour office before a ship may leave its berth in the morning."


def boxes_of(document, text):
    start = document.content.index(text)
    return Boxes(document).of(start, start + len(text))


def sides(box):
    return box.left, box.top, box.right, box.bottom


def ink(picture):
    left, top, right, bottom = ImageOps.invert(picture).point(lambda x: 255 * (x > 99)).getbbox()
    return (
        left / picture.width,
        top / picture.height,
        right / picture.width,
        bottom / picture.height,
    )


def shown(data):
    with pdfium.PdfDocument(data) as file:
        return file[0].render(scale=1.5).to_pil().convert("L")


def altered(data, rotation=0, crop=None):
    with pdfium.PdfDocument(data) as file:
        file[0].set_rotation(rotation)
        if crop:
            file[0].set_cropbox(*crop)
        file.save(buffer := BytesIO())
    return buffer.getvalue()


def words_in(data, box):
    with pdfium.PdfDocument(data) as file:
        page = file[box.page - 1]
        width, height = page.get_size()
        top, bottom = (1 - box.top) * height, (1 - box.bottom) * height
        text = page.get_textpage().get_text_bounded(
            box.left * width, bottom, box.right * width, top
        )
        return text.split()


@pytest.mark.parametrize("crop", [None, (40, 300, 560, 760)])
@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_a_box_is_where_a_turned_or_cropped_page_shows_its_text(rotation, crop):
    data = altered(printed(Sheet.paragraph), rotation, crop)
    (box,) = boxes_of(read(data), PROSE)
    assert sides(box) == pytest.approx(ink(shown(data)), abs=0.01)


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_a_part_of_a_line_has_its_part_of_the_box(rotation):
    whole = altered(printed(lambda sheet: sheet.line(OTHER)), rotation)
    half = altered(printed(lambda sheet: sheet.line(OTHER[:35])), rotation)
    (box,) = boxes_of(read(whole), OTHER[:35])
    assert sides(box) == pytest.approx(ink(shown(half)), abs=0.03)


def test_text_at_an_angle_to_the_rest_has_its_own_box():
    def sideways(sheet):
        sheet.canvas.rotate(90)
        sheet.canvas.drawString(100, -40, "Printed for the pilots")

    document = read(printed(lambda sheet: (sheet.paragraph(), sideways(sheet))))
    (box,) = boxes_of(document, "Printed for the pilots")
    assert sides(box) == pytest.approx(ink(shown(printed(sideways))), abs=0.01)


def test_boxes_follow_the_text_over_columns_and_pages_and_take_in_no_other():
    def columns(sheet):
        for x, text in ((50, PROSE), (320, OTHER)):
            sheet.y = 120
            for word in ("First", "Second", "Third"):
                sheet.paragraph(f"{word} of {x}. {text}", x, 220)

    document = read(data := printed(columns, Sheet.paragraph))
    for first, last, pages in [
        ("Third of 50", "Second of 320", [1, 1]),
        ("Third of 320", "Tugs", [1, 2, 2]),
    ]:
        start = document.content.index(first)
        end = document.content.index(last, start)
        boxes = Boxes(document).of(start, end)
        assert [box.page for box in boxes] == pages
        found = [word for box in boxes for word in words_in(data, box)]
        wanted = document.content[start:end].split()
        assert found[: len(wanted)] == wanted and len(found) <= len(wanted) + 1


def test_a_labelled_row_has_its_own_box_and_that_of_the_header():
    rows = [
        ["Vessel", "Berth", "Tonnes"],
        *([f"Ship {n}", f"Quay {n}", f"{n},250"] for n in range(1, 9)),
    ]
    style = [("GRID", (0, 0), (-1, -1), 1, "black"), ("FONT", (0, 0), (-1, 0), "Helvetica-Bold")]
    document = read(data := flowed(Table(rows, style=style)))
    boxes = boxes_of(document, "Vessel: Ship 5 | Berth: Quay 5 | Tonnes: 5,250")
    assert [" ".join(words_in(data, box)) for box in boxes] == [
        " ".join(rows[0]),
        " ".join(rows[5]),
    ]


def test_cleaning_and_a_cut_secret_move_no_box():
    def page(sheet):
        sheet.line(
            "The key is AKIA" + "Q7RW2ZL4M9TB6XKD" + " and it opens the lock of the outer har-"
        )
        sheet.line("bour, where the pilots wait.", after=12)
        sheet.line(OTHER)

    document = extract(data := printed(page), "pdf", Settings())
    assert "[secret]" in document.content
    assert [words_in(data, box) for box in boxes_of(document, OTHER)] == [OTHER.split()]


def test_a_running_header_has_its_box():
    data = printed(*[lambda sheet: (sheet.put(72, 40, "Port Handbook"), sheet.paragraph())] * 3)
    boxes = [box for removal in read(data).removed for box in removal.boxes]
    assert [(box.page, words_in(data, box)) for box in boxes] == [
        (page, ["Port", "Handbook"]) for page in (1, 2, 3)
    ]


def test_only_the_text_that_a_step_has_changed_loses_its_boxes():
    old = read(printed(lambda sheet: (sheet.paragraph(), sheet.paragraph(OTHER))))
    new = realign(old, replace(old, content=old.content.replace("pilot", "[someone]")))
    assert boxes_of(new, OTHER) == boxes_of(old, OTHER) != ()
    assert [chunk.boxes for chunk in StructuredChunker().chunk(new)] == [[]]
    assert len(StructuredChunker().chunk(old)[0].boxes) == 1


@needs_tesseract
@pytest.mark.parametrize("degrees", [4, 90])
def test_a_scan_that_was_straightened_has_its_box_where_it_was(degrees):
    picture = scanned().crop((0, 200, 1600, 700)).rotate(degrees, expand=True, fillcolor=255)
    picture.save(buffer := BytesIO(), "PNG", dpi=(200, 200))
    document = extract(buffer.getvalue(), "image", Settings())
    (box,) = Boxes(document).of(0, len(document.content))
    assert sides(box) == pytest.approx(ink(picture), abs=0.025)


@needs_tesseract
def test_the_text_of_a_pasted_picture_has_its_box_in_the_picture():
    def paste(sheet):
        picture = ImageReader(scanned().crop((150, 250, 1500, 500)))
        sheet.canvas.drawImage(picture, 90, 300, 486, 90)

    document = read(printed(lambda sheet: (sheet.paragraph(OTHER), paste(sheet))))
    (box,) = boxes_of(document, PROSE)
    assert sides(box) == pytest.approx(ink(shown(printed(paste))), abs=0.01)
