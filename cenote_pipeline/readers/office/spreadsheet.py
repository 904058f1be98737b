"""Workbooks: .xlsx, .xlsm, .xlsb, .xls and .ods."""

from cenote_pipeline.document.builder import DocumentBuilder
from cenote_pipeline.document.model import Document
from cenote_pipeline.readers.office import opendocument
from cenote_pipeline.readers.office.package import Package, is_locked
from cenote_pipeline.readers.office.sheets import write_sheets
from cenote_pipeline.readers.office.xlsx import Workbook
from cenote_pipeline.settings import Settings


def read(data: bytes, settings: Settings) -> Document:
    """Each visible sheet under its name, as labelled rows. The bytes tell the format."""
    builder = DocumentBuilder()
    if not data.startswith(b"PK") and not is_locked(data):
        from cenote_pipeline.readers.office import binary_workbooks

        write_sheets(builder, binary_workbooks.xls_sheets(data, settings))
        return builder.build("xls", **binary_workbooks.xls_properties(data))
    package = Package(data, settings)
    if "content.xml" in package or "encrypted-package" in package:
        return opendocument.read(data, settings)
    part = package.main_part("xl/workbook.xml")
    if part.endswith(".bin"):
        from cenote_pipeline.readers.office import binary_workbooks

        write_sheets(builder, binary_workbooks.xlsb_sheets(data, settings))
        return builder.build("xlsb", **package.properties())
    write_sheets(builder, Workbook(package, part).sheets())
    return builder.build("xlsx", **package.properties())
