"""What a workbook's author hid is left out, and what is only out of view stays."""

from io import BytesIO
from struct import pack

import pytest
import xlsxwriter
import xlwt
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Color, Font, PatternFill
from openpyxl.worksheet.table import Table, TableStyleInfo
from PIL import Image
from pptx import Presentation

from cenote_pipeline import Settings
from cenote_pipeline.readers.formats import READERS
from cenote_pipeline.readers.reading import extract_with_members
from cenote_pipeline_tests.readers.containers.files import read as read_with_members
from cenote_pipeline_tests.readers.named import error_code, read
from cenote_pipeline_tests.readers.office.files import (
    lines,
    links,
    open_document,
    removed,
    saved,
    unzipped,
    zipped,
)
from cenote_pipeline_tests.readers.office.test_pptx import add_slide
from cenote_pipeline_tests.readers.office.test_spreadsheet import workbook

ROWS = [["Name", "Pay", "Desk"], ["Ada", 900, 1], ["Bo", 800, 2], ["Cy", 700, 3]]
BLACK = PatternFill("solid", fgColor="FF000000")


def edited(edit):
    edit((book := workbook(*ROWS)).active)
    return read("a.xlsx", saved(book))


def style(cell, **looks):
    for name, look in looks.items():
        setattr(cell, name, look)


def hide_row(sheet):
    sheet.row_dimensions[3].hidden = True


def filtered(sheet, *criteria):
    hide_row(sheet)
    sheet.auto_filter.ref = "A1:C4"
    for wanted in criteria:
        sheet.auto_filter.add_filter_column(0, [wanted])


def in_dark_table(sheet):
    style(sheet["B3"], font=Font(color="FFFFFFFF"))
    sheet.add_table(
        Table(displayName="T", ref="A1:C4", tableStyleInfo=TableStyleInfo("TableStyleDark1"))
    )


def under_a_rule(sheet):
    style(sheet["B3"], font=Font(color="FFFFFFFF"))
    sheet.conditional_formatting.add("B2:B4", FormulaRule(["B2>0"], fill=BLACK))


HIDDEN = {
    "row": hide_row,
    "row under a filter without criteria": filtered,
    "row in an open group": lambda s: (s.row_dimensions.group(2, 4), hide_row(s)),
    "column": lambda s: style(s.column_dimensions["B"], hidden=True),
    "black on black": lambda s: style(s["B3"], fill=BLACK),
    "white by the theme": lambda s: style(s["B3"], font=Font(color=Color(theme=0))),
    "format that shows nothing": lambda s: style(s["B3"], number_format=";;;"),
}
SHOWN = {
    "filtered": lambda s: filtered(s, "Ada"),
    "folded rows": lambda s: s.row_dimensions.group(2, 3, hidden=True),
    "folded column": lambda s: s.column_dimensions.group("B", hidden=True),
    "white on black": lambda s: style(s["B3"], fill=BLACK, font=Font(color="FFFFFFFF")),
    "coloured by its format": lambda s: style(s["B3"], fill=BLACK, number_format="[Red]0"),
    "white in a dark table": in_dark_table,
    "white under a rule": under_a_rule,
}


@pytest.mark.parametrize("how", HIDDEN)
def test_what_is_hidden_by_hand_is_recorded_without_its_value(how):
    document = edited(HIDDEN[how])
    assert "800" not in document.content and "Name: Cy" in document.content
    assert [text.partition(": ")[0][:6] for text in removed(document)] == ["Hidden"]
    assert "800" not in removed(document)[0]


@pytest.mark.parametrize("how", SHOWN)
def test_what_is_only_out_of_view_stays(how):
    assert lines(edited(SHOWN[how]))[1] == "Name: Bo | Pay: 800 | Desk: 2"


def test_a_merged_title_outlives_its_hidden_first_column():
    book = workbook(["Crew list"], *ROWS)
    book.active.merge_cells("A1:C1")
    book.active.column_dimensions["A"].hidden = True
    assert lines(read("a.xlsx", saved(book)))[:2] == ["# Crew list", "Pay: 900 | Desk: 1"]


def test_a_workbook_that_is_all_hidden_says_so():
    hide_row((book := workbook([], [], ["Ada"])).active)
    assert error_code("a.xlsx", saved(book)) == "hidden"


def test_cells_that_a_rule_may_strike_out_are_in_doubt():
    rule = FormulaRule(["B2>850"], font=Font(strike=True))
    document = edited(lambda sheet: sheet.conditional_formatting.add("A2:C4", rule))
    assert [removal.reason for removal in document.removed] == ["unreadable"]


@pytest.mark.parametrize(("cover", "is_read"), [("box", False), ("RGB", False), ("RGBA", True)])
def test_a_shape_or_an_opaque_picture_hides_the_cells_under_it(cover, is_read):
    with xlsxwriter.Workbook(buffer := BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(ROWS):
            sheet.write_row(number, 0, row)
        if cover == "box":
            sheet.insert_textbox("B3", "", {"width": 64, "height": 20, "fill": {"color": "black"}})
        else:
            Image.new(cover, (64, 20)).save(picture := BytesIO(), "PNG")
            sheet.insert_image("B3", "a.png", {"image_data": picture})
    text = read("a.xlsx", buffer.getvalue()).content
    assert ("800" in text, "900" in text, "Name: Bo" in text) == (is_read, True, True)


def test_an_old_workbook_hides_and_strikes_as_a_new_one_does():
    sheet = (book := xlwt.Workbook()).add_sheet("Sheet1")
    looks = {(1, 0): "font: struck_out on", (3, 2): "pattern: pattern solid, fore_colour black"}
    for number, row in enumerate([*ROWS, ["Di", 600, 4]]):
        for column, value in enumerate(row):
            sheet.write(number, column, value, xlwt.easyxf(looks.get((number, column), "")))
    sheet.col(1).hidden = sheet.row(2).hidden = sheet.row(4).hidden = sheet.row(4).level = 1
    assert lines(read("a.xls", saved(book))) == [
        "Name: ~~Ada~~ | Desk: 1",
        "Name: Cy",
        "Name: Di | Desk: 4",
    ]


def test_an_opendocument_sheet_hides_and_strikes_too():
    def row(values, state="visible", look=""):
        cells = "".join(f'<table-cell style-name="{look}"><p>{v}</p></table-cell>' for v in values)
        return f'<table-row visibility="{state}">{cells}</table-row>'

    styles = (
        '<style name="s"><text-properties text-line-through-style="solid"/></style>'
        '<style name="w"><text-properties color="#ffffff"/></style>'
    )
    folded = f'<table-row-group display="false">{row(ROWS[3], "collapse", "s")}</table-row-group>'
    rows = row(ROWS[0]) + row(ROWS[1], "filter") + row(ROWS[2], "collapse") + folded
    columns = '<table-column/><table-column visibility="collapse"/>'
    body = f'<table name="Sheet1">{columns}{rows}{row(ROWS[2], look="w")}</table>'
    document = read("a.ods", open_document("spreadsheet", body, styles))
    assert lines(document) == ["Name: Ada | Desk: 1", "Name: ~~Cy~~ | Desk: ~~3~~"]


def test_excels_xml_hides_too_and_takes_a_format_from_the_column():
    rows = "".join(
        f'<Row Hidden="{int(row[0] == "Bo")}">'
        + "".join(f'<Cell><Data Type="Number">{value}</Data></Cell>' for value in row)
        + "</Row>"
        for row in ROWS[:3]
    )
    text = (
        '<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"><Styles><Style ID="p">'
        '<NumberFormat Format="0%"/></Style></Styles><Worksheet Name="Sheet1"><Table>'
        f'<Column Index="2" Hidden="1"/><Column StyleID="p"/>{rows}</Table></Worksheet></Workbook>'
    )
    assert lines(read("a.xml", text)) == ["Name: Ada | Desk: 100%"]


def test_a_binary_workbook_has_formats_strikes_and_hidden_columns():
    def record(kind, body=b""):
        number = bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])
        return number + bytes([len(body)]) + body

    def wide(text):
        return pack("<I", len(text)) + text.encode("utf-16-le")

    fonts = b"".join(record(43, pack("<HHH14x", 220, flags, 400)) for flags in (0, 8))
    looks = b"".join(record(47, pack("<4H", 0, *look, 0)) for look in ((10, 0), (0, 1)))
    cells = b"".join(record(5, pack("<IId", *own)) for own in ((0, 0, 0.125), (1, 1, 7), (2, 1, 9)))
    hidden = record(60, pack("<4IH", 2, 2, 2000, 0, 1))
    parts = {
        "_rels/.rels": links(officeDocument="xl/workbook.bin"),
        "xl/workbook.bin": record(131) + record(156, bytes(8) + wide("worksheet") + wide("Sheet1")),
        "xl/_rels/workbook.bin.rels": links(worksheet="sheet.bin", styles="styles.bin"),
        "xl/styles.bin": fonts + record(617) + looks,
        "xl/sheet.bin": hidden + record(145) + record(0, bytes(17)) + cells + record(146),
    }
    assert lines(read("a.xlsb", zipped(parts))) == ["12.50% | ~~7~~"]
    assert (
        error_code("a.xlsb", zipped(parts | {"xl/sheet.bin": parts["xl/sheet.bin"][:-9]}))
        == "corrupt"
    )


def test_of_a_pasted_workbook_only_what_shows_is_read():
    book = workbook(["Salaries"])
    book.active = book.create_sheet("Crew")
    for row in ROWS:
        book.active.append(row)
    parts = unzipped(saved(book))
    frame = b'<oleSize ref="A1:B2"/></workbook>'
    data = zipped(
        parts | {"xl/workbook.xml": parts["xl/workbook.xml"].replace(b"</workbook>", frame)}
    )
    slide = add_slide(deck := Presentation(), "Crew")
    shape = slide.shapes.add_ole_object(BytesIO(data), "Excel.Sheet.12", 0, 0)
    shape.element.xpath(".//p:oleObj")[0].set("showAsIcon", "0")
    (member,) = extract_with_members(saved(deck), "pptx", Settings(), READERS)[1]
    document, _ = read_with_members(b"".join(member.pieces), member.claimed)
    assert (document.content_type, lines(document)) == ("xlsx", ["# Crew", "Name: Ada | Pay: 900"])
    slide.element.set("show", "0")
    add_slide(deck, "Shown")
    assert read_with_members(saved(deck), "pptx")[1] == {}
