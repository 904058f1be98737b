import pytest

from cenote_pipeline_tests.readers.named import error_code, read
from cenote_pipeline_tests.readers.office.files import lines, removed

STYLES = (
    '<Styles><Style ss:ID="share"><NumberFormat ss:Format="Percent"/></Style>'
    '<Style ss:ID="day"><NumberFormat ss:Format="Short Date"/></Style></Styles>'
)


def cell(text, kind="String", attributes=""):
    return f'<Cell {attributes}><Data ss:Type="{kind}">{text}</Data></Cell>'


def sheet(name, *rows, options=""):
    table = "".join(f"<Row>{''.join(row)}</Row>" for row in rows)
    return f'<Worksheet ss:Name="{name}"><Table>{table}</Table>{options}</Worksheet>'


def workbook(*sheets, encoding="UTF-8"):
    space = '"urn:schemas-microsoft-com:office:spreadsheet"'
    root = f"<Workbook xmlns={space} xmlns:ss={space}>{STYLES}{''.join(sheets)}</Workbook>"
    return f'<?xml version="1.0" encoding="{encoding}"?>\n{root}'.encode(encoding)


FEES = sheet(
    "Fees",
    map(cell, ["Quay", "Tax", "Due"]),
    [
        cell("Nørre &amp; Co"),
        cell("0.2", "Number", 'ss:StyleID="share"'),
        cell("2024-03-01T00:00:00.000", "DateTime", 'ss:StyleID="day"'),
    ],
    [cell("South"), cell("2024-03-02T09:30:00", "DateTime", 'ss:Index="3"')],
)


@pytest.mark.parametrize(("name", "encoding"), [("a.xls", "UTF-8"), ("a.xml", "UTF-16")])
def test_cells_stand_under_their_columns_in_their_formats(name, encoding):
    assert lines(read(name, workbook(FEES, encoding=encoding))) == [
        "# Fees",
        "Quay: Nørre & Co | Tax: 20.00% | Due: 2024-03-01",
        "Quay: South | Due: 2024-03-02 09:30:00",
    ]


def test_entities_of_html_and_bare_ampersands_are_read():
    row = [cell("Caf&eacute; R&D &lt;1&gt; <![CDATA[a & b]]>")]
    assert lines(read("a.xls", workbook(sheet("Fees", row))))[1] == "Café R&D <1> a & b"


def test_a_hidden_sheet_is_recorded_without_its_content():
    options = "<WorksheetOptions><Visible>SheetHidden</Visible></WorksheetOptions>"
    document = read("a.xls", workbook(FEES, sheet("Costs", [cell("Secret")], options=options)))
    assert "Secret" not in document.content
    assert removed(document) == ["Hidden sheet: Costs"]


def test_a_workbook_that_is_cut_short_is_corrupt():
    assert error_code("a.xls", workbook(FEES)[:-30]) == "corrupt"
