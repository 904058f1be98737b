from PIL import Image
from reportlab.lib.utils import ImageReader

from cenote_pipeline_tests.readers.pdf.printing import (
    PROSE,
    needs_tesseract,
    printed,
    read,
    removed,
    scanned,
)


def page_with(picture):
    def draw(sheet):
        sheet.paragraph("The notice of the harbour master is shown below.")
        sheet.canvas.drawImage(ImageReader(picture), 60, 520, 486, 80)
        sheet.put(72, 340, "It holds until further notice.")

    return printed(draw)


def notice():
    return scanned().crop((150, 260, 1500, 480))


@needs_tesseract
def test_a_picture_of_text_is_read_where_it_stands():
    assert read(page_with(notice())).content.split("\n\n")[1] == PROSE


def test_without_tesseract_the_picture_is_recorded_and_the_page_is_kept(monkeypatch):
    monkeypatch.setenv("PATH", "")
    document = read(page_with(notice()))
    assert "further notice" in document.content
    assert document.pages[0].ocr_confidence == 1
    assert "tesseract" in removed(document, "unreadable")[0]


def test_other_pictures_are_spared_ocr():
    document = read(page_with(Image.radial_gradient("L")))
    assert (document.pages[0].ocr_confidence, document.removed) == (None, ())
