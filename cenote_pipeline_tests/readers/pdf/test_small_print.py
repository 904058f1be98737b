"""Signs, marks and lines whose meaning depends on where they stand."""

import pytest

from cenote_pipeline.readers.layout.paragraphs import split_marker
from cenote_pipeline_tests.readers.pdf.printing import (
    BOLD,
    HEIGHT,
    PROSE,
    assembled,
    outline,
    printed,
    read,
    stream,
    texts,
)


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([("10", 0), ("2.5", 4)], "10^2.5"),
        ([("1.08", 0), ("n", 4)], "1.08^n"),
        ([("SO", 0), ("4", -2), ("2-", 4)], "SO4²⁻"),
        ([("21", 0), ("st", 4)], "21st"),
    ],
)
def test_raised_text_is_no_further_digit(parts, expected):
    def draw(sheet):
        text = sheet.canvas.beginText(72, 600)
        for part, rise in [("It is ", 0), *parts, (" here.", 0)]:
            text.setFont("Helvetica", 7 if rise else 11)
            text.setRise(rise)
            text.textOut(part)
        sheet.canvas.drawText(text)

    assert read(printed(draw)).content == f"It is {expected} here."


def test_the_font_symbol_has_no_latin_letters():
    shown = r"BT 72 650 Td /F 12 Tf (Take p) Tj /S 12 Tf (\243) Tj /F 12 Tf (5 of ) Tj"
    data = assembled(
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R"
        "/Resources<</Font<</F 5 0 R/S 6 0 R>>>>>>",
        stream(rf"{shown} /S 12 Tf (m) Tj /F 12 Tf (g for \2439.) Tj ET"),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Symbol/ToUnicode 7 0 R>>",
        stream(
            "begincmap 1 begincodespacerange <00> <ff> endcodespacerange "
            "2 beginbfchar <a3> <00a3> <6d> <006d> endbfchar endcmap"
        ),
    )
    assert read(data).content == "Take p≤5 of μg for £9."


def test_a_tick_stays_with_the_label_that_it_stands_before():
    def draw(sheet):
        for x, side in (72, "port"), (320, "starboard"):
            for n in range(4):
                y = 120 + 16 * n
                sheet.canvas.rect(x, HEIGHT - y - 1, 9, 9)
                sheet.put(x + 22, y, f"Lamp {n} on the {side} side")
        sheet.put(321, 120, "x")

    lines = read(printed(draw)).content.replace("☐", "\n☐").replace("☒", "\n☒").splitlines()
    assert [line.strip() for line in lines if "☒" in line] == ["☒ Lamp 0 on the starboard side"]


def test_an_empty_box_before_a_choice_is_no_bullet():
    assert split_marker("□ Yes √ No") == ("", "□ Yes √ No")


def test_a_footer_with_an_account_is_kept_once():
    def draw(sheet):
        sheet.paragraph()
        sheet.put(72, 770, "Harbour Bank, account 4471 2093 4611", 8)

    def other(sheet):
        draw(sheet)
        sheet.line("Pay within a month.")

    assert read(printed(draw, other)).content.count("4471 2093 4611") == 1


def test_a_page_number_that_follows_the_text_is_left_out():
    def numbered(number):
        def draw(sheet):
            for _ in range(number):
                sheet.paragraph(f"{'Tide ' * number}{PROSE}")
            sheet.line(str(number + 10), x=300)

        return draw

    assert not any(map(str.isdecimal, read(printed(*map(numbered, (1, 2, 3)))).content))


def test_numbers_between_two_columns_count_their_lines():
    def draw(sheet):
        for x in (72, 320):
            sheet.y = 120
            sheet.paragraph(" ".join([PROSE] * 4), x=x, width=215)
        for number in (5, 10, 15):
            sheet.put(298, 120 + 13.75 * (number - 1), str(number), 7)

    assert " ".join(texts(read(printed(draw)), "paragraph")) == " ".join([PROSE] * 8)


@pytest.mark.parametrize(
    ("above", "line"),
    [
        ("Name the vessel that was damaged:", "The Petrel"),
        ("Yours sincerely,", "Ada Okafor"),
        (PROSE, "Order: WSA-118204"),
    ],
    ids=["answer", "signature", "field"],
)
def test_what_belongs_to_the_text_above_heads_nothing(above, line):
    def draw(sheet):
        sheet.paragraph(" ".join([PROSE] * 3))
        sheet.paragraph(above)
        sheet.y -= 6
        sheet.line(line, 13.5, after=16)
        sheet.paragraph()

    assert outline(read(printed(draw))) == []


def test_the_number_of_an_article_and_its_name_are_one_heading():
    def draw(sheet):
        sheet.paragraph(" ".join([PROSE] * 3))
        for number, name in enumerate(["Pilots", "Tugs"], 1):
            sheet.line(f"Article {number}", font="Helvetica-Oblique", x=270, after=12)
            sheet.line(name, font=BOLD, x=275, after=12)
            sheet.paragraph()

    assert outline(read(printed(draw))) == [(1, "Article 1 Pilots"), (1, "Article 2 Tugs")]


def test_a_subheading_may_be_smaller_than_its_text_if_it_is_heavier():
    def draw(sheet):
        sheet.paragraph(" ".join([PROSE] * 3))
        sheet.line("Towage", 9.5, BOLD, after=4)
        sheet.paragraph()

    assert outline(read(printed(draw))) == [(1, "Towage")]
