"""Small PDFs and scans for tests, and short ways to look at what is read from them."""

import shutil
from collections.abc import Callable
from io import BytesIO
from random import Random

import pypdfium2 as pdfium
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader, simpleSplit
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import SimpleDocTemplate

from cenote_pipeline.readers import pdf
from cenote_pipeline.settings import Settings

WIDTH, HEIGHT = 600, 800
BOLD, MONO = "Helvetica-Bold", "Courier"
PROSE = (
    "The pilot boards each ship at the outer buoy and stays on the bridge until the last line is "
    "made fast. Tugs meet the larger vessels inside the breakwater and turn them in the basin."
)
needs_tesseract = pytest.mark.skipif(
    not shutil.which("tesseract"), reason="Tesseract is not installed"
)


class Sheet:
    """A page to write on, measured from its top left corner."""

    def __init__(self, canvas: Canvas) -> None:
        self.canvas, self.y = canvas, 120

    def put(self, x, y, text, size=11, font="Helvetica"):
        self.canvas.setFont(font, size)
        self.canvas.drawString(x, HEIGHT - y, text)

    def line(self, text, size=11, font="Helvetica", x=72, after=0):
        self.put(x, self.y, text, size, font)
        self.y += 1.25 * size + after

    def paragraph(self, text=PROSE, x=72, width=450):
        for line in simpleSplit(text, "Helvetica", 11, width):
            self.line(line, x=x)
        self.y += 12

    def heading(self, text, size=15, bookmark=None, level=0):
        self.y += 8
        if bookmark:
            self.canvas.bookmarkHorizontalAbsolute(bookmark, HEIGHT - self.y + size)
            self.canvas.addOutlineEntry(bookmark, bookmark, level)
        self.line(text, size, BOLD, after=6)

    def picture(self, image):
        self.canvas.drawImage(ImageReader(image), 0, 0, WIDTH, HEIGHT)


def printed(*pages: Callable[[Sheet], object], **options) -> bytes:
    """A PDF with one page for each function."""
    canvas = Canvas(buffer := BytesIO(), (WIDTH, HEIGHT), invariant=True, **options)
    for draw in pages:
        draw(Sheet(canvas))
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()


def flowed(*flowables) -> bytes:
    """A PDF that ReportLab lays out, breaking pages where it must."""
    SimpleDocTemplate(buffer := BytesIO(), pagesize=(WIDTH, HEIGHT)).build(list(flowables))
    return buffer.getvalue()


def handmade(lines: list[str], meanings: dict[str, str], font: str = "") -> bytes:
    """A page in a font that claims other `meanings` for its letters, or has more in its `font`."""
    pairs = " ".join(f"<{ord(a):02x}> <{b.encode('utf-16-be').hex()}>" for a, b in meanings.items())
    streams = [
        "BT /F 12 Tf 15 TL 72 650 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET",
        "begincmap 1 begincodespacerange <00> <ff> endcodespacerange "
        f"{len(meanings)} beginbfchar {pairs} endbfchar endcmap",
    ]
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 5 0 R"
        "/Resources<</Font<</F 4 0 R>>>>>>",
        f"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 6 0 R{font}>>",
        *map(stream, streams),
    ]
    return assembled(*objects)


def stream(content: str, entries: str = "") -> str:
    return f"<</Length {len(content)}{entries}>>stream\n{content}\nendstream"


def assembled(*objects: str) -> bytes:
    """A PDF of these objects, numbered from 1. The first is its catalog."""
    size = len(objects) + 1
    text, table = "%PDF-1.4\n", f"xref\n0 {size}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    end = f"trailer<</Size {size}/Root 1 0 R>>\nstartxref\n{len(text)}\n%%EOF"
    return f"{text}{table}{end}".encode()


def scanned(draw: Callable[[Sheet], object] = Sheet.paragraph, dpi: int = 200) -> Image.Image:
    """The picture of a page."""
    with pdfium.PdfDocument(printed(draw)) as document:
        return document[0].render(scale=dpi / 72).to_pil().convert("L")


def speckled() -> Image.Image:
    """A page of blots, in rows like writing."""
    image, random = Image.new("L", (900, 500), 255), Random(1)
    for y in range(40, 460, 45):
        for _ in range(260):
            left, top = random.randrange(40, 860), y + random.randrange(20)
            image.paste(0, (left, top, left + random.randrange(2, 6), top + random.randrange(2, 9)))
    return image


def read(data: bytes, **settings):
    return pdf.read(data, Settings(**settings))


def texts(document, kind: str) -> list[str]:
    return [document.content[b.start : b.end] for b in document.blocks if b.kind == kind]


def outline(document) -> list[tuple[int, str]]:
    levels = [block.level for block in document.blocks if block.kind == "heading"]
    return list(zip(levels, texts(document, "heading"), strict=True))


def page_of(document, text: str) -> int:
    return document.page_at(document.content.index(text)).number


def removed(document, reason: str = "boilerplate") -> list[str]:
    return [removal.text for removal in document.removed if removal.reason == reason]
