import pytest

from cenote_pipeline.errors import ReadError
from cenote_pipeline.readers.office import opendocument
from cenote_pipeline.settings import Settings
from cenote_pipeline_tests.readers.office.files import lines, open_document, removed

NUMBERED = """<list-style name="L">
    <list-level-style-number level="1" num-format="1" num-suffix="." start-value="3"/>
    <list-level-style-number level="2" num-format="a" display-levels="2"/></list-style>"""


def read(kind, body, styles="", **parts):
    return opendocument.read(open_document(kind, body, styles, **parts), Settings())


def row(*cells, repeated=1):
    xml = "".join(c if c.startswith("<") else f"<table-cell><p>{c}</p></table-cell>" for c in cells)
    return f'<table-row number-rows-repeated="{repeated}">{xml}</table-row>'


def test_text_keeps_its_headings_spaces_notes_and_boxes():
    note = "<note><note-citation>1</note-citation><note-body><p>Or so.</p></note-body></note>"
    box = "<frame><text-box><p>Boxed</p></text-box><title>alt</title></frame>"
    body = f'<h outline-level="2">Quay</h><p>In <span>18</span>02{note}<s/>{box}it\n fell.</p>'
    assert lines(read("text", body)) == ["## Quay", "In 1802[1] it fell.", "[1] Or so.", "Boxed"]


def test_lists_are_numbered_and_may_go_on_after_a_paragraph():
    inner = "<list><list-item><p>b</p></list-item></list>"
    body = (
        f'<list style-name="L"><list-item><p>a</p>{inner}</list-item></list><p>Break</p>'
        '<list style-name="L" continue-numbering="true"><list-item><p>c</p></list-item></list>'
    )
    assert lines(read("text", body, NUMBERED)) == ["3. a", "  3.a b", "Break", "4. c"]


def test_deleted_and_hidden_text_comments_and_contents_stay_out():
    body = (
        "<tracked-changes><deletion><p>old</p></deletion></tracked-changes>"
        "<table-of-content><index-body><p>Quay<tab/>2</p></index-body></table-of-content>"
        '<section display="none"><p>draft</p></section>'
        '<p>Seen<span style-name="H">not</span><annotation><p>Why?</p></annotation></p>'
    )
    document = read("text", body, '<style name="H"><text-properties display="none"/></style>')
    assert (lines(document), removed(document)) == (
        ["Seen"],
        ["Quay\t2", "Comment: Why?", "Hidden text: 1 word"],
    )


def test_a_formula_stays_in_its_sentence():
    body = '<p>Take <frame><object href="./Object 1"/></frame> of it.</p>'
    formula = "<math><mfrac><mn>1</mn><mi>n</mi></mfrac><annotation>1 over n</annotation></math>"
    assert lines(read("text", body, **{"Object 1/content.xml": formula})) == ["Take 1/n of it."]


def test_slides_have_titles_charts_and_notes_and_hidden_ones_are_recorded():
    def page(title, style=""):
        return (
            f'<page style-name="{style}"><frame><object href="./Chart"><p/></object></frame>'
            f'<frame class="title"><text-box><p>{title}</p></text-box></frame>'
            "<notes><frame><text-box><p>Pause.</p></text-box></frame></notes></page>"
        )

    table = f"<table>{row('', 'Calls')}{row('May', '4')}</table>"
    document = read(
        "presentation",
        page("Plans", "off") + page("Traffic"),
        '<style name="off"><drawing-page-properties visibility="hidden"/></style>',
        **{"Chart/content.xml": f"<document><body><chart>{table}</chart></body></document>"},
    )
    assert lines(document) == ["# Traffic", "May | Calls: 4", "Notes: Pause."]
    assert (document.content_type, removed(document)) == ("odp", ["Hidden slide: Plans"])


def test_sheets_expand_repeated_values_but_not_repeated_blanks():
    day = '<table-cell date-value="2024-03-01"><p>1/3/24</p></table-cell>'
    shares = '<table-cell number-columns-repeated="2" value="0.5"><p>50%</p></table-cell>'
    blanks = row('<table-cell number-columns-repeated="16384"/>', repeated=1_000_000)
    document = read(
        "spreadsheet",
        f'<table name="Load">{row("Day", "Bow", "Aft")}{row(day, shares, repeated=2)}{blanks}'
        f'</table><table name="Pay" style-name="off">{row("secret")}</table>',
        '<style name="off"><table-properties display="false"/></style>',
    )
    assert lines(document) == ["# Load", *["Day: 2024-03-01 | Bow: 50% | Aft: 50%"] * 2]
    assert removed(document) == ["Hidden sheet: Pay"]


@pytest.mark.parametrize("kind", ["text", "spreadsheet"])
def test_repeats_count_against_the_unpacked_size(kind):
    with pytest.raises(ReadError) as caught:
        read(kind, f"<table>{row('a', 'b', repeated=10**9)}</table>")
    assert caught.value.code == "max_unpacked_mb"


def test_a_file_with_a_password_says_so():
    manifest = "<manifest><file-entry><encryption-data/></file-entry></manifest>"
    with pytest.raises(ReadError) as caught:
        read("text", "", **{"META-INF/manifest.xml": manifest})
    assert caught.value.code == "encrypted"


def test_struck_text_is_marked():
    style = '<style name="S"><text-properties text-line-through-style="solid"/></style>'
    assert read("text", '<p><span style-name="S">90</span> 80</p>', style).content == "~~90~~ 80"


def test_paragraphs_and_sections_that_a_condition_hides_stay_out():
    body = (
        '<p><hidden-paragraph is-hidden="false"/>Seen</p>'
        '<p><span><hidden-paragraph is-hidden="true"/></span>Overdue</p>'
        '<section display="condition" is-hidden="true"><p>Members only</p></section>'
        '<section display="condition"><p>Also seen</p></section>'
    )
    assert lines(read("text", body)) == ["Seen", "Also seen"]
