from cenote_pipeline_tests.readers.pdf.printing import BOLD, PROSE, printed, read, texts

RULE = "Rule {} on the mooring of vessels at the north quay in a strong wind"


def test_rows_without_rules_keep_their_wrapped_cells_together():
    def draw(sheet):
        sheet.put(72, 98, "Rule", font=BOLD)
        sheet.put(310, 98, "Meaning", font=BOLD)
        for number in range(3):
            top = sheet.y
            sheet.paragraph(RULE.format(number), width=210)
            sheet.y = top
            sheet.paragraph(x=310, width=210)

    rows = texts(read(printed(draw)), "table_row")
    assert rows == [f"Rule: {RULE.format(number)} | Meaning: {PROSE}" for number in range(3)]


def test_columns_whose_paragraphs_happen_to_be_level_are_no_table():
    def draw(sheet):
        for x in (72, 310):
            sheet.y = 120
            for _ in range(4):
                sheet.paragraph(x=x, width=210)

    assert texts(read(printed(draw)), "paragraph") == [PROSE] * 8


def test_rows_with_no_space_between_them_begin_where_their_cells_do():
    def draw(sheet):
        for x, name in ((72, "Term"), (200, "Meaning")):
            sheet.put(x, 106, name, font=BOLD)
        for term in ("Pilotage", "Towage", "Mooring"):
            sheet.put(72, sheet.y, term)
            sheet.paragraph(x=200, width=320)
            sheet.y -= 12

    assert texts(read(printed(draw)), "table_row") == [
        f"Term: {term} | Meaning: {PROSE}" for term in ("Pilotage", "Towage", "Mooring")
    ]
