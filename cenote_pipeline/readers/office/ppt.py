"""PowerPoint 97 to 2003, which ppt2pptx converts for the reader of .pptx files."""

import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ppt2pptx
from ppt2pptx.errors import EncryptedPresentationError, UnsupportedPptVersionError

from cenote_pipeline.document.builder import DocumentBuilder
from cenote_pipeline.document.model import Document
from cenote_pipeline.errors import ReadError
from cenote_pipeline.readers.budget import budget_of
from cenote_pipeline.readers.containers.compound import streams_of
from cenote_pipeline.readers.damage import encrypted, parser_errors
from cenote_pipeline.readers.office import pptx
from cenote_pipeline.readers.office.package import Package, properties
from cenote_pipeline.readers.office.pictures import Pictures
from cenote_pipeline.readers.office.ppt_order import Order
from cenote_pipeline.readers.office.slides import Shape, Slide, write_slides
from cenote_pipeline.readers.office.tiled_tables import Bounds, with_tables
from cenote_pipeline.readers.text.dates import parse_date
from cenote_pipeline.settings import Settings

_STREAM = "PowerPoint Document"
_NOT_CONVERTED = {"CHART_OMITTED": "a chart", "DIAGRAM_OR_SMARTART_OMITTED": "a diagram"}
# Among the styles of a text's paragraphs, one that switches numbers on
_NUMBERED = re.compile(
    rb"(?s)\0\0\xac\x0f..\0\0(?:..){0,200}?\0\0(?:\0[\x02\x03]|\x80[\x02\x03]\xff\xff)\x01\0"
)
_EMU_IN_A_UNIT = 914_400 / 576


def read(data: bytes, settings: Settings) -> Document:
    with TemporaryDirectory(prefix="cenote-") as folder:  # The library takes only paths.
        source = Path(folder, "slides.ppt")
        source.write_bytes(data)
        with parser_errors("presentation"):
            try:
                result = ppt2pptx.convert(source)
            except EncryptedPresentationError:
                raise encrypted() from None
            except UnsupportedPptVersionError:
                cause = "Files of PowerPoint 95 and earlier are not read. Save it anew as .pptx."
                raise ReadError("unsupported", cause) from None
        package = Package(result.output_path.read_bytes(), settings)
    builder, pictures = DocumentBuilder(), Pictures(package)
    streams = streams_of(data, budget_of(settings), lambda path: path == _STREAM)
    slides = pptx.slides_of(package, pictures, Order(streams.get(_STREAM, b"")).restore)
    write_slides(builder, map(_with_merged_tables, slides, result.presentation.slides))
    for warning in result.report.warnings:
        if what := _NOT_CONVERTED.get(str(warning["code"])):
            builder.remove(f"[{what} that was not read] Save the file as .pptx.", "unreadable")
    if _NUMBERED.search(streams.get(_STREAM, b"")):
        builder.remove(
            "[a list's numbers that were not read] Save the file as .pptx.", "unreadable"
        )
    # The converted file has the time of its conversion wherever the old one has none.
    stated = result.presentation.core_properties
    created, modified = parse_date(stated.created), parse_date(stated.modified)
    known = properties(stated.title, stated.creator, created, modified)
    return builder.build("ppt", ocr_confidence=pictures.ocr_confidence, **known)


def _with_merged_tables(slide: Slide, old: Any) -> Slide:
    """The library finds only tables without merged cells. An empty cell is one of its `shapes`."""
    empty = [Shape([], _in_emu(shape)) for shape in old.shapes]
    return replace(slide, shapes=with_tables(slide.shapes + empty))


def _in_emu(shape: Any) -> Bounds:
    left, top = shape.left * _EMU_IN_A_UNIT, shape.top * _EMU_IN_A_UNIT
    return left, top, left + shape.width * _EMU_IN_A_UNIT, top + shape.height * _EMU_IN_A_UNIT
