"""What is filled in on a form or typed onto a page, which is no part of the page's own text."""

import ctypes
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from cenote_pipeline.readers.layout.page import Box, Line
from cenote_pipeline.readers.pdf.frames import Frame

_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_WRITTEN = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW


def filled_in(page: pdfium.PdfPage, frame: Frame, size: float) -> Iterator[Line]:
    """Each value where it stands, in type of the given size."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, sides = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        try:
            text = " ".join(_text(annotation, page.formenv).split())
            if text and not raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
                raw.FPDFAnnot_GetRect(annotation, sides)
                yield _line(
                    text, frame.box((sides.left, sides.bottom, sides.right, sides.top)), size
                )
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _line(text: str, box: Box, size: float) -> Line:
    top = box.top + (min(box.bottom - box.top, 2.5 * size) - size) / 2
    width = max(1, min(box.width - 4, size / 2 * len(text)))
    return Line(box.left + 2, top, box.left + 2 + width, top + size, text, size, plain=True)


def _text(annotation: Any, form: pdfium.PdfFormEnv | None) -> str:
    subtype = raw.FPDFAnnot_GetSubtype(annotation)
    if subtype == raw.FPDF_ANNOT_FREETEXT:
        return _string(partial(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"))
    if subtype != raw.FPDF_ANNOT_WIDGET or form is None:
        return ""
    kind = raw.FPDFAnnot_GetFormFieldType(form, annotation)
    if kind in _TICKED:
        return "☒" if raw.FPDFAnnot_IsChecked(form, annotation) else "☐"
    is_secret = raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
    if kind not in _WRITTEN or is_secret:
        return ""
    # The value of a list is the code of its first choice, which the page does not show.
    chosen = ", ".join(
        _string(partial(raw.FPDFAnnot_GetOptionLabel, form, annotation, index))
        for index in range(raw.FPDFAnnot_GetOptionCount(form, annotation))
        if raw.FPDFAnnot_IsOptionSelected(form, annotation, index)
    )
    return chosen or _string(partial(raw.FPDFAnnot_GetFormFieldValue, form, annotation))


def _string(fill: Callable[[Any, int], int]) -> str:
    """PDFium first says how many bytes a string has, and then fills a buffer with them."""
    length = fill(None, 0)
    buffer = (ctypes.c_ushort * (length // 2 + 1))()
    fill(buffer, length)
    return bytes(buffer).decode("utf-16-le", "ignore").rstrip("\0")
