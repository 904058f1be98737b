"""The files that a PDF carries: in its list of attachments, or behind a paper clip on a page."""

import ctypes
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium
from pypdfium2 import raw

from cenote_pipeline.errors import ReadError
from cenote_pipeline.readers.budget import Budget, budget_of
from cenote_pipeline.readers.containers.member import Member, file_name
from cenote_pipeline.readers.pdf.file import open_pdf
from cenote_pipeline.settings import Settings

_DISTILLER_SETTINGS = ".joboptions"
"""Acrobat attaches these by itself."""


def members(data: bytes, settings: Settings) -> list[Member]:
    """Only workers call this, and each has one thread, as PDFium needs."""
    with closing(open_pdf(data)) as pdf:
        attachments = map(pdf.get_attachment, range(pdf.count_attachments()))
        found = [_member(attachment, budget_of(settings)) for attachment in attachments]
        # Loading every page again takes time, so look for a sign first.
        if b"/FileAttachment" in data or b"/EmbeddedFile" in data:
            listed = set(found)
            pinned = (_member(attachment, budget_of(settings)) for attachment in _pinned(pdf))
            found += [member for member in pinned if member not in listed]
    return [member for member in found if not member.name.endswith(_DISTILLER_SETTINGS)]


def _pinned(pdf: pdfium.PdfDocument) -> Iterator[pdfium.PdfAttachment]:
    for number in range(len(pdf)):
        with closing(pdf[number]) as page:
            for index in range(raw.FPDFPage_GetAnnotCount(page)):
                annotation = raw.FPDFPage_GetAnnot(page, index)
                try:
                    if handle := raw.FPDFAnnot_GetFileAttachment(annotation):
                        yield pdfium.PdfAttachment(handle, pdf)
                finally:
                    raw.FPDFPage_CloseAnnot(annotation)


def _member(attachment: pdfium.PdfAttachment, budget: Budget) -> Member:
    name = "attachment"
    try:
        name = file_name(attachment.get_name()) or name
        raw.FPDFAttachment_GetFile(attachment, None, 0, size := ctypes.c_ulong())
        budget.spend(unpacked=size.value)
        return Member(name, (bytes(attachment.get_data()) if size.value else b"",))
    except (pdfium.PdfiumError, UnicodeError):
        return Member(
            name, error=ReadError("corrupt", "The attachment is damaged. Attach it anew.")
        )
