from io import BytesIO

import pytest
from PIL import Image, ImageDraw

from cenote_pipeline.readers.layout.page import Line
from cenote_pipeline.readers.ocr import image
from cenote_pipeline.readers.ocr.exponents import lower_exponents
from cenote_pipeline.readers.ocr.ruling import without_rules
from cenote_pipeline.settings import Settings
from cenote_pipeline_tests.readers.pdf.printing import HEIGHT, needs_tesseract, scanned, texts

ROWS = [
    ("Berth", "Cranes", "Depth"),
    *((name, f"{n}1", f"{n}2.5") for n, name in enumerate(("North", "South", "East", "West"), 1)),
]


def test_rules_are_found_and_painted_over_and_short_strokes_stay():
    picture = Image.new("L", (300, 200), 255)
    pen = ImageDraw.Draw(picture)
    pen.line((20, 100, 280, 100), 200)
    pen.line((150, 20, 150, 180), 0)
    pen.line((30, 30, 40, 30), 0)
    clean, rules = without_rules(picture, 72)
    assert [(r.left, r.top, r.right, r.bottom) for r in rules] == [
        (20, 100, 281, 100),
        (150, 20, 150, 181),
    ]
    assert sum(clean.histogram()[:255]) == 11


@pytest.mark.parametrize(("text", "foot"), [("km?", 40), ("4,500?", 25)])
def test_an_exponent_is_stretched_to_the_line_after_a_unit_and_not_after_a_figure(text, foot):
    picture = Image.new("L", (80, 60), 255)
    picture.paste(0, (10, 22, 40, 40))
    picture.paste(0, (45, 10, 55, 25))
    lower_exponents(picture, 72, [Line(10, 14, 55, 46, text, 32)])
    assert picture.crop((45, 0, 55, 60)).point(lambda shade: shade < 128).getbbox()[3] == foot


@needs_tesseract
@pytest.mark.parametrize("is_ruled", [True, False], ids=["grid", "no rules"])
def test_a_scanned_table_keeps_its_narrow_columns(is_ruled):
    def draw(sheet):
        for number, cells in enumerate(ROWS):
            for column, cell in enumerate(cells):
                x, y = 72 + 110 * column, 120 + 20 * number
                sheet.put(x + 8, y, cell)
                if is_ruled:
                    sheet.canvas.rect(x, HEIGHT - y - 6, 110, 20)

    scanned(draw).crop((0, 200, 1300, 700)).save(file := BytesIO(), "PNG", dpi=(200, 200))
    assert texts(image.read(file.getvalue(), Settings()), "table_row") == [
        f"Berth: {a} | Cranes: {b} | Depth: {c}" for a, b, c in ROWS[1:]
    ]
