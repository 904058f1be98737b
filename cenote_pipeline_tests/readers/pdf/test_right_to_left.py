from cenote_pipeline.readers.layout.page import Line
from cenote_pipeline.readers.pdf.right_to_left import read_right_to_left, with_rows_replaced
from cenote_pipeline_tests.readers.pdf.printing import HEIGHT, printed


def pieces(*texts):
    return [Line(72, 20 * row, 200, 20 * row + 12, text, 11) for row, text in enumerate(texts)]


def test_one_hebrew_line_does_not_change_how_the_other_lines_are_read():
    merged = with_rows_replaced(pieces("Price 90 80", "םולש"), pieces("Price9080", "שלום"))
    assert [piece.text for piece in merged] == ["Price 90 80", "שלום"]


def test_the_names_and_passwords_of_form_fields_are_not_taken_for_text():
    def draw(sheet):
        sheet.line("Code:")
        sheet.canvas.acroForm.textfield(name="סיסמה", value="hunter2", fieldFlags="password")

    found = read_right_to_left(printed(draw), {1: HEIGHT})
    assert [piece.text for piece in found[1]] == ["Code:"]


def test_the_groups_of_a_number_keep_the_order_that_the_page_shows():
    own = [Line(72, 0, 78, 12, "3", 11), Line(82, 0, 100, 12, "001", 11)]
    others = [Line(72, 0, 100, 12, "001 3", 11), Line(200, 0, 240, 12, "مزرعة", 11)]
    assert [piece.text for piece in with_rows_replaced(own, others)] == ["3 001", "مزرعة"]
