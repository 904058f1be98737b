from io import BytesIO
from struct import pack

import xlwt
from xlwt.CompoundDoc import XlsDoc

from cenote_pipeline_tests.readers.named import read
from cenote_pipeline_tests.readers.office.files import lines, removed, saved


def record(kind, body=b""):
    return pack("<HH", kind, len(body)) + body


def fees():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Fees")
    for column, (name, value) in enumerate({"Quay": "North", "Tax": 0.2}.items()):
        sheet.write(0, column, name)
        sheet.write(1, column, value, xlwt.easyxf(num_format_str="0%"))
    return book


def in_container(stream):
    XlsDoc().save(buffer := BytesIO(), stream)
    return buffer.getvalue()


def drawn(kind, *pieces):
    text = record(0x1B6, pack("<10xH6x", sum(map(len, pieces))))
    for piece in pieces:
        text += record(
            0x3C, b"\0" + piece.encode() if piece.isascii() else b"\1" + piece.encode("utf-16-le")
        )
    return record(0x5D, pack("<HHHH14x4x", 0x15, 18, kind, 1)) + text + record(0x3C, bytes(16))


def test_text_boxes_follow_the_cells_and_comments_are_recorded():
    stream = fees().get_biff_data()
    stream = stream[:-4] + drawn(6, "Fees in ", "€") + drawn(25, "Check this.") + stream[-4:]
    document = read("a.xls", in_container(stream))
    assert lines(document) == ["# Fees", "Quay: North | Tax: 20%", "Fees in €"]
    assert removed(document) == ["Comment: Check this."]


def test_a_name_whose_formula_the_parser_refuses_costs_no_cell(monkeypatch):
    relative_area = b"\x2d" + bytes(8)
    name = record(0x18, pack("<HBBH8x", 0, 0, 1, len(relative_area)) + b"\0N" + relative_area)
    monkeypatch.setattr(xlwt.Workbook, "_Workbook__country_rec", lambda _: name)
    assert "Tax: 20%" in read("a.xls", saved(fees())).content


def test_the_stream_may_be_named_in_capitals():
    data = saved(fees()).replace("Workbook".encode("utf-16-le"), "WORKBOOK".encode("utf-16-le"))
    assert "Tax: 20%" in read("a.xls", data).content


def test_a_worksheet_of_excel_4_has_no_container():
    label = record(0x204, pack("<4H", 0, 0, 0, 4) + b"Oban")
    styles = (
        record(0x231, bytes(6) + b"\1A")
        + record(0x41E, b"\0\0\7General")
        + record(0x443, bytes(12))
    )
    data = record(0x409, pack("<3H", 0, 0x10, 0)) + styles + label + record(0x0A)
    assert "Oban" in read("a.xls", data).content
