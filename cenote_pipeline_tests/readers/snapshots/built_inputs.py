"""The snapshots' inputs that are not text files in `inputs/`. None depends on the machine."""

from contextlib import contextmanager
from io import BytesIO
from subprocess import CompletedProcess
from unittest import mock

import xlwt
from PIL import Image
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Table

from cenote_pipeline_tests.readers.containers.files import compound_file, message, outlook_streams
from cenote_pipeline_tests.readers.office.files import open_document, saved
from cenote_pipeline_tests.readers.office.test_doc_and_ppt import old_file
from cenote_pipeline_tests.readers.office.test_spreadsheet import binary_workbook
from cenote_pipeline_tests.readers.office.test_xml_workbook import FEES, workbook
from cenote_pipeline_tests.readers.pdf.printing import PROSE
from cenote_pipeline_tests.readers.text.test_docling import exported
from cenote_pipeline_tests.readers.text.test_epub import book
from cenote_pipeline_tests.readers.text.test_notebook import notebook
from cenote_pipeline_tests.sites import SAMPLES

ROWS = [["Quay", "2023", "2024"], ["North", "1,200", "1,350"], ["South", "800", "(75)"]]
ODF_TABLE = '<table name="Fees">{}</table>'.format(
    "".join(
        f"<table-row>{''.join(f'<table-cell><p>{c}</p></table-cell>' for c in row)}</table-row>"
        for row in ROWS
    )
)
SCANNED_LINES = [
    (100, 60, ["Pilotage"]),
    (220, 30, ["The pilot boards each ship at the outer buoy and stays on the"]),
    (260, 30, ["bridge until the last line is made fast."]),
    *((400 + 50 * number, 30, row) for number, row in enumerate([*ROWS, ["East", "90", "95"]])),
]
"""The top, the height and the pieces of each line, in pixels."""


def pdf():
    """In fonts that come with ReportLab and are embedded, so that PDFium substitutes none."""
    registerFont(TTFont("Vera", "Vera.ttf"))
    registerFont(TTFont("VeraBd", "VeraBd.ttf"))

    def text(words, size=10, font="Vera"):
        style = ParagraphStyle("", fontName=font, fontSize=size, leading=size * 1.3, spaceAfter=12)
        return Paragraph(words, style)

    def footer(canvas, _):
        canvas.setFont("Vera", 8)
        canvas.drawString(72, 30, f"Port office, page {canvas.getPageNumber()}")

    story = [text("Harbour guide", 22, "VeraBd")]
    for number, (title, style) in enumerate(
        {"Ruled": "GRID", "Lined": "LINEBELOW", "Bare": ""}.items()
    ):
        rules = [(style, (0, 0), (-1, -1), 0.5, "black")] if style else []
        look = [("FONT", (0, 0), (-1, -1), "Vera"), ("ALIGN", (1, 0), (-1, -1), "RIGHT"), *rules]
        story += text(f"{number + 1}. {title} fees", 14, "VeraBd"), text(f"{title}: {PROSE}")
        story += Table(ROWS, 110, style=look, spaceAfter=15), text("• Fees are in euros.")
        story.append(PageBreak())
    template = SimpleDocTemplate(buffer := BytesIO(), invariant=True)
    template.build(story, onFirstPage=footer, onLaterPages=footer)
    return buffer.getvalue()


def image():
    picture = Image.new("L", (1400, 800), 255)
    for top, height, _ in SCANNED_LINES:
        picture.paste(0, (100, top, 1100, top + height))
    picture.save(buffer := BytesIO(), "PNG", dpi=(200, 200))
    return buffer.getvalue()


@contextmanager
def fixed_ocr():
    """Tesseract's builds read a picture differently, so its answer is `SCANNED_LINES`."""
    lines = ""
    for top, height, pieces in SCANNED_LINES:
        words, bottom = "", top + height
        for column, piece in enumerate(pieces):
            right = 85 + 400 * column
            for word in piece.split():
                left, right = right + 15, right + 15 + len(word) * height // 2
                words += (
                    f"<span title='bbox {left} {top} {right} {bottom}; x_wconf 95'>{word}</span>"
                )
        lines += f"<span title='bbox 100 {top} {right} {bottom}; x_size {height}'>{words}</span>"
    area = f"<div class='ocr_carea'><p>{lines}</p></div>"
    hocr = f"<html xmlns='http://www.w3.org/1999/xhtml'>{area}</html>"
    with mock.patch.multiple(
        "cenote_pipeline.readers.ocr.recognition",
        require_tesseract=mock.DEFAULT,
        run_tesseract=lambda *_: CompletedProcess([], 0, hocr.encode()),
    ):
        yield


def xls():
    sheet = (file := xlwt.Workbook()).add_sheet("Fees")
    sheet.write_merge(0, 0, 0, 2, "Fees by quay")
    for column, (name, value) in enumerate({"Quay": "North", "Tax": 0.2, "Day": 45352}.items()):
        sheet.write(2, column, name)
        sheet.write(3, column, value, xlwt.easyxf(num_format_str=["@", "0%", "d-mmm-yy"][column]))
    return saved(file)


def odt():
    items = "<list><list-item><p>Call the pilot.</p></list-item></list>"
    return open_document("text", f'<h outline-level="1">Fees</h><p>{PROSE}</p>{items}{ODF_TABLE}')


def odp():
    title = '<frame class="title"><text-box><p>Fees</p></text-box></frame>'
    return open_document("presentation", f"<page>{title}<frame>{ODF_TABLE}</frame></page>")


BUILT = {
    "pdf": pdf,
    "image": image,
    "plain": (SAMPLES / "meadow-nursery/guides/planting-fruit-trees.txt").read_bytes,
    "docx": (SAMPLES / "harbor-freightways/sales/security-questionnaire.docx").read_bytes,
    "pptx": (SAMPLES / "meadow-nursery/staff/onboarding.pptx").read_bytes,
    "xlsx": (SAMPLES / "harbor-freightways/sales/rates.xlsx").read_bytes,
    "xlsb": binary_workbook,
    "xls": xls,
    "ods": lambda: open_document("spreadsheet", ODF_TABLE),
    "odt": odt,
    "odp": odp,
    "doc": lambda: old_file("doc"),
    "ppt": lambda: old_file("ppt"),
    "epub": book,
    "spreadsheetml": lambda: workbook(FEES),
    "docling": lambda: exported().encode(),
    "ipynb": lambda: notebook({"text": "4.2"}, {"ename": "KeyError", "evalue": "3"}).encode(),
    "eml": lambda: message("Fees", f"> What is due?\n{PROSE}"),
    "msg": lambda: compound_file(outlook_streams({"0037": "Fees", "1000": PROSE})),
    "record": lambda: (
        b'{"texts": ["Fees", "Ten a **day**."], "title": "Fees", "metadata": {"a": 1}}'
    ),
}
