"""PDF: the text layer where a page has one, and OCR where it has not."""

from contextlib import closing
from threading import Lock

import pypdfium2 as pdfium

from cenote_pipeline.document.model import Document
from cenote_pipeline.readers.layout import compose
from cenote_pipeline.readers.limits import check_pages
from cenote_pipeline.readers.pdf.file import corrupt, open_pdf, read_outline, read_properties
from cenote_pipeline.readers.pdf.forms import refuse_xfa
from cenote_pipeline.readers.pdf.scans import read_scans
from cenote_pipeline.readers.pdf.text_layer import read_text_layer
from cenote_pipeline.settings import Settings

_PDFIUM = Lock()  # It crashes when two threads use it, even on different files.


def read(data: bytes, settings: Settings) -> Document:
    """The document in a PDF file."""
    with _PDFIUM, closing(open_pdf(data)) as pdf:
        check_pages(len(pdf), "pages", settings)
        try:
            refuse_xfa(pdf)
            pdf.init_forms()
            pages = read_text_layer(data, pdf, settings)
            read_scans(pdf, pages, settings)
            outline, properties = read_outline(pdf), read_properties(pdf)
        except pdfium.PdfiumError:
            raise corrupt() from None
    return compose(pages, "pdf", properties, outline)
