import pytest

from cenote_pipeline.readers.office import docx
from cenote_pipeline.readers.office.numerals import numeral
from cenote_pipeline.settings import Settings
from cenote_pipeline_tests.readers.office.files import lines, paragraph, word_file


def level(index, text, form="decimal", start=1, more=""):
    rules = f'<start val="{start}"/><numFmt val="{form}"/><lvlText val="{text}"/>{more}'
    return f'<lvl ilvl="{index}">{rules}</lvl>'


def item(index=0, list_id=1, more=""):
    return paragraph("x", f'<numPr><ilvl val="{index}"/><numId val="{list_id}"/></numPr>{more}')


def read(levels, body, styles=""):
    """Lists 1 and 2 share their rules; list 3 has them too, but starts again."""
    restart = '<lvlOverride ilvl="0"><startOverride val="1"/></lvlOverride>'
    numbering = f'<abstractNum abstractNumId="0">{levels}</abstractNum>' + "".join(
        f'<num numId="{n}"><abstractNumId val="0"/>{restart * (n == 3)}</num>' for n in (1, 2, 3)
    )
    return lines(docx.read(word_file(body, numbering=numbering, styles=styles), Settings()))


def markers(levels, *items):
    return [line.removesuffix("x").strip() for line in read(levels, "".join(items))]


def test_deeper_levels_start_again_under_each_item():
    levels = level(0, "%1.", start=4) + level(1, "%1(%2)", "lowerLetter")
    assert markers(levels, *map(item, (0, 1, 1, 0, 1))) == ["4.", "4(a)", "4(b)", "5.", "5(a)"]


def test_a_level_may_count_on_through_the_document():
    levels = level(0, "%1", "upperRoman") + level(1, "§ %2", more='<lvlRestart val="0"/>')
    assert markers(levels, *map(item, (0, 1, 0, 1))) == ["I", "§ 1", "II", "§ 2"]


def test_legal_numbering_shows_every_level_in_digits():
    levels = level(0, "Article %1", "upperRoman") + level(1, "%1.%2", "decimalZero", 1, "<isLgl/>")
    assert markers(levels, item(0), item(1)) == ["Article I", "1.01"]


def test_lists_with_the_same_rules_count_on_unless_told_to_restart():
    items = (item(list_id=n) for n in (1, 0, 2, 3, 3))
    assert markers(level(0, "%1."), *items) == ["1.", "", "2.", "1.", "2."]


def test_a_deleted_item_takes_no_number():
    deleted = paragraph("<del/>", '<numPr><numId val="1"/></numPr><rPr><del/></rPr>')
    assert markers(level(0, "%1."), item(), deleted, item()) == ["1.", "2."]


def test_headings_are_numbered_through_their_styles():
    levels = level(0, "%1") + level(1, "%1.%2", more='<pStyle val="Heading2"/>')
    styles = "".join(
        f'<style styleId="Heading{n}"><pPr><numPr><numId val="1"/></numPr></pPr></style>'
        for n in (1, 2)
    )
    body = "".join(paragraph("Scope", f'<pStyle val="Heading{n}"/>') for n in (1, 2))
    assert read(levels, body, styles) == ["# 1 Scope", "## 1.1 Scope"]


def test_any_bullet_is_a_hyphen():
    assert markers(level(0, "\uf0b7", "bullet"), item()) == ["-"]


@pytest.mark.parametrize(
    ("number", "style", "shown"),
    [
        (1994, "upperRoman", "MCMXCIV"),
        (28, "lowerLetter", "bb"),
        (21, "chineseCounting", "二十一"),
        (12, "ordinal", "12th"),
        (3, "decimalEnclosedCircle", "③"),
        (30, "decimalEnclosedCircle", "30"),
        (10**9, "lowerLetter", "1000000000"),
    ],
)
def test_numerals(number, style, shown):
    assert numeral(number, style) == shown
