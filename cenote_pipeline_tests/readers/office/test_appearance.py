"""Pictures, pages, hidden text and check boxes in office files."""

from io import BytesIO

import pytest
from openpyxl import Workbook
from PIL import Image, ImageDraw, ImageFont
from pptx import Presentation
from pptx.util import Inches

from cenote_pipeline.readers.office import docx, pptx, spreadsheet
from cenote_pipeline.settings import Settings
from cenote_pipeline_tests.readers.office.files import (
    lines,
    links,
    paragraph,
    removed,
    run,
    saved,
    unzipped,
    word_file,
    zipped,
)

NOTICE = [
    "The north quay is closed for repairs until June.",
    "Boats must use the south steps instead.",
]
RECORD, BREAK = "<r><lastRenderedPageBreak/></r>", '<r><br type="page"/></r>'


def picture(texts):
    image = Image.new("L", (1500, 300), "white")
    for number, text in enumerate(texts):
        ImageDraw.Draw(image).text((40, 50 + 120 * number), text, font=ImageFont.load_default(50))
    image.save(buffer := BytesIO(), "PNG")
    return buffer.getvalue()


def with_picture(data, inches=6, described="", crop=""):
    size = f'<spPr><xfrm><ext cx="{Inches(inches)}" cy="{Inches(inches / 5)}"/></xfrm></spPr>'
    shown = f'<pic><blipFill><blip r:embed="image"/>{crop}</blipFill>{size}</pic>'
    drawn = f'<docPr descr="{described}"/><graphic><graphicData>{shown}</graphicData></graphic>'
    body = (
        paragraph("Before.") + paragraph(f"<r><drawing>{drawn}</drawing></r>") + paragraph("After.")
    )
    parts = {"word/_rels/document.xml.rels": links(image="a.png"), "word/a.png": data}
    return docx.read(zipped(unzipped(word_file(body)) | parts), Settings())


def test_a_pictures_description_and_writing_stand_in_its_place():
    document = with_picture(picture(NOTICE), described="A notice")
    assert " ".join(lines(document)) == " ".join(["Before.", "A notice", *NOTICE, "After."])
    assert document.ocr_confidence > 0.85


def test_writing_that_is_cropped_away_is_not_read():
    document = with_picture(picture(NOTICE), crop='<srcRect b="50000"/>')
    assert "south steps" not in document.content


@pytest.mark.parametrize(
    "described", ["A boat&#10;&#10;Description automatically generated", r"C:\My Files\a.png"]
)
def test_a_description_that_no_author_wrote_is_left_out(described):
    assert lines(with_picture(picture([]), described=described)) == ["Before.", "After."]


@pytest.mark.parametrize(("texts", "inches"), [(NOTICE, 2), ([], 6)], ids=["small", "no writing"])
def test_a_logo_costs_no_ocr(texts, inches, monkeypatch):
    monkeypatch.setenv("PATH", "")
    document = with_picture(picture(texts), inches)
    assert (document.ocr_confidence, document.removed) == (None, ())


def test_without_tesseract_the_rest_is_read_and_the_picture_is_recorded(monkeypatch):
    monkeypatch.setenv("PATH", "")
    document = with_picture(picture(NOTICE))
    assert lines(document) == ["Before.", "After."] and document.ocr_confidence is not None
    assert document.removed[0].reason == "unreadable" and "tesseract" in removed(document)[0]


def test_a_damaged_picture_costs_only_itself():
    document = with_picture(picture(NOTICE)[:200])
    assert lines(document) == ["Before.", "After."] and document.removed[0].reason == "unreadable"


def test_a_picture_on_a_slide_is_read_and_is_never_its_title():
    deck = Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    shapes.add_picture(BytesIO(picture([])), 0, 0, Inches(1))._element.nvPicPr.cNvPr.set(
        "descr", "A tern"
    )
    shapes.add_picture(BytesIO(picture(NOTICE)), 0, Inches(2), Inches(8))
    found = lines(pptx.read(saved(deck), Settings()))
    assert " ".join(found) == " ".join(["# Slide 1", "A tern", *NOTICE])


def pages_of(body, *words):
    document = docx.read(word_file(body), Settings())
    pages = [document.page_at(document.content.index(word)) for word in words]
    return [page and page.number for page in pages]


def test_pages_turn_where_word_recorded_it_also_inside_a_paragraph():
    body = paragraph(run("One ") + RECORD + run("Two")) + paragraph(RECORD + run("Three"))
    assert pages_of(body, "One", "Two", "Three") == [1, 2, 3]


@pytest.mark.parametrize(
    "between",
    [
        paragraph(BREAK) + paragraph(RECORD + run("Two")),
        paragraph(BREAK + run("Two")),
        paragraph(RECORD + run("Two"), "<pageBreakBefore/>"),
        paragraph("", "<sectPr/>") + paragraph(RECORD + run("Two")),
        paragraph("", "<sectPr/>") + paragraph("Two"),
    ],
)
def test_a_manual_break_counts_once_with_or_without_its_record(between):
    body = paragraph("One") + between + paragraph(RECORD + run("Three")) + "<sectPr/>"
    assert pages_of(body, "One", "Two", "Three") == [1, 2, 3]


def test_a_break_through_a_row_counts_once():
    def row(*cells):
        return f"<tr>{''.join(f'<tc>{paragraph(cell)}</tc>' for cell in cells)}</tr>"

    rows = row("Oban", "4") + row(RECORD + run("Wick"), RECORD + run("6"))
    assert pages_of(f"<tbl>{rows}</tbl>{paragraph('End')}", "Oban", "Wick", "End") == [1, 2, 2]


def test_manual_breaks_alone_give_no_pages():
    assert pages_of(paragraph(run("One") + BREAK + run("Two")), "Two") == [None]


def test_hidden_text_and_white_text_on_white_paper_are_recorded():
    white = '<color val="FFFFFF"/>'
    body = paragraph(run("Seen") + run("Secret", "<vanish/>")) + paragraph(run("Unseen", white))
    body += paragraph(run("On blue", white), '<shd fill="000080"/>')
    document = docx.read(word_file(body), Settings())
    assert (lines(document), removed(document)) == (
        ["Seen", "On blue"],
        ["Hidden text: 1 word"] * 2,
    )


def test_a_check_box_on_a_sheet_stands_in_the_cell_under_it():
    def box(row, checked, caption="", offset=0):
        anchor = f"<x:Anchor>\n 1, 0, {row}, {offset}, 2, 0, {row + 1}, 18</x:Anchor>"
        return (
            f"<v:shape><v:textbox><div><font>{caption}<br></font></div></v:textbox><x:ClientData "
            f'ObjectType="Checkbox">{anchor}'
            f"{'<x:Checked>1</x:Checked>' * checked}</x:ClientData></v:shape>"
        )

    book = Workbook()
    for row in (["Check", "Done"], ["Ropes", True], ["Flares"]):
        book.active.append(row)
    parts = {
        "xl/worksheets/_rels/sheet1.xml.rels": links(vmlDrawing="../boxes.vml"),
        "xl/boxes.vml": f"<xml>{box(1, True)}{box(1, False, 'Red &amp; white', offset=18)}</xml>",
    }
    found = lines(spreadsheet.read(zipped(unzipped(saved(book)) | parts), Settings()))
    assert found == ["Check: Ropes | Done: ☒", "Check: Flares | Done: ☐ Red & white"]
