"""Each format keeps the links that show, at their own words, and no others."""

from dataclasses import replace
from email.message import EmailMessage
from io import BytesIO

import openpyxl
import pptx
import pytest
import xlsxwriter
from reportlab.pdfbase.pdfmetrics import stringWidth

from cenote_pipeline import Document, Settings, StructuredChunker
from cenote_pipeline.readers import extract
from cenote_pipeline.workers.realign import realign
from cenote_pipeline_tests.document.test_boxes import altered
from cenote_pipeline_tests.readers.office import files
from cenote_pipeline_tests.readers.office.files import paragraph, run
from cenote_pipeline_tests.readers.pdf.printing import HEIGHT, assembled, printed, stream

URL, UNSEEN = "https://help.example/new?a=1", "https://unseen.example/"


def marked(data, kind):
    """The text, with each link as `[words](address)`."""
    document = extract(data.encode() if isinstance(data, str) else data, kind, Settings())
    text = document.content
    assert "example/" not in text
    for link in reversed(document.links):
        text = f"{text[: link.start]}[{text[link.start : link.end]}]({link.url}){text[link.end :]}"
    return text


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("Ask here, or [here](a.md), not here.", None),
        ("Do [send *a*\nrequest][r].\n\n[r]: b.md", "Do [send a request](b.md)."),
        ("# See [this](a.md)\n\n- and [that](b.md)", "See [this](a.md)\n\n- and [that](b.md)"),
        ("Ask <jo@port.test>.", "Ask [jo@port.test](mailto:jo@port.test)."),
        ("A <a class=x href='a?b&amp;c'>tag</a> too.", "A [tag](a?b&c) too."),
        ("[![Badge](b.svg)](ci.md) on", "[Badge](ci.md) on"),
        (
            "| Ship | [Form](h) |\n|-|-|\n| Tern | Open |\n| Open | [Open](b) |",
            "Ship: Tern | [Form](h): Open\nShip: Open | Form: [Open](b)",
        ),
        ("<table><tr><td>\n\nSee [this](a.md).\n\n</td></tr></table>", "See [this](a.md)."),
        ("[Up](#top), [run](javascript:go()) and [](a.md)`[c](d)`", "Up, run and [c](d)"),
        (f"Go <span hidden>[Go]({UNSEEN})</span><!-- [Go]({UNSEEN}) -->", "Go"),
        (f'Go <a href="{UNSEEN}" style="display:none">Go</a>', "Go"),
    ],
)
def test_markdown(source, wanted):
    assert marked(source, "markdown") == (wanted or source)


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("<p>Ask here or <a href=' a '>here\n <b>too</b></a>.", "Ask here or [here too](a)."),
        ("<a href=a><h2>Card</h2><p>Its text</p></a>After", "[Card](a)\n\n[Its text](a)\n\nAfter"),
        ("<dl><dt><a href=a>Dues</a><dd>Pay <a href=b>it</a></dl>", "[Dues](a): Pay [it](b)"),
        ("<p>One<br><br>and <a href=a>two<br>lines</a>", "One\n\nand [two\nlines](a)"),
        (
            "<table><tr><th>Ship<th>Form<tr><td>Tern<td>Open<tr><td>Gull<td><b><a href=a>Open</a>"
            "</b><tr><td>Skua<td>Or <a href=b>Open</a></table>",
            "Ship: Tern | Form: Open\nShip: Gull | Form: [Open](a)\n"
            "Ship: Skua | Form: Or [Open](b)",
        ),
        ("<base href='https://a.test/b/'><p>See <a href=c>it</a>", "See [it](https://a.test/b/c)"),
        (f"<nav><a href={UNSEEN}>Home</a></nav><p>Home", "Home"),
        (f"<p>Go <a href={UNSEEN} hidden>Go</a><a href={UNSEEN}></a>", "Go"),
        (f"<h1><a href={UNSEEN} style='font-size:0'>Go</a></h1><p>Go", "Go"),
    ],
)
def test_html(source, wanted):
    assert marked(f"<!doctype html>{source}", "html") == wanted


def test_mail():
    message = EmailMessage()
    message["Subject"], message["From"], message["To"] = "Berths", "a@port.test", "b@port.test"
    message.set_content("Book a berth.")
    message.add_alternative(f"<p>Book <a href='{URL}'>a berth</a>.</p>", subtype="html")
    assert marked(bytes(message), "eml") == f"Berths\n\nBook [a berth]({URL})."


def test_word():
    def field(instruction, text):
        begin, separate, end = (
            f'<r><fldChar fldCharType="{kind}"/></r>' for kind in ("begin", "separate", "end")
        )
        return f"{begin}<r><instrText>{instruction}</instrText></r>{separate}{run(text)}{end}"

    shown = f'<hyperlink r:id="a" anchor="top">{run("a re")}{run("quest", "<b/>")}</hyperlink>'
    hidden = f'<hyperlink r:id="b">{run("Send", "<vanish/>")}</hyperlink>'
    deleted = f'<del><hyperlink r:id="b">{run("Send")}</hyperlink></del>'
    simple = f"<fldSimple instr='HYPERLINK \"n.docx\"'>{run('note')}</fldSimple>"
    body = paragraph(hidden + deleted + run("Send ") + shown + '<r><footnoteReference id="1"/></r>')
    body += paragraph(
        field(' HYPERLINK "b.pdf" \\l "p2"', "Form") + field('HYPERLINK \\l "x"', ".")
    )
    note = f'<footnote id="1">{paragraph(simple)}</footnote>'
    parts = files.unzipped(files.word_file(body, footnotes=note))
    outward = "".join(
        f'<Relationship Id="{name}" Target="{url}" TargetMode="External"/>'
        for name, url in (("a", URL), ("b", UNSEEN))
    )
    name = "word/_rels/document.xml.rels"
    parts[name] = parts[name].decode().replace("</Relationships>", f"{outward}</Relationships>")
    assert marked(files.zipped(parts), "docx").split("\n\n") == [
        f"Send [a request]({URL}#top)[1]",
        "[1] [note](n.docx)",
        "[Form](b.pdf#p2).",
    ]


def test_powerpoint():
    deck = pptx.Presentation()
    for url in (URL, UNSEEN):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = "Dues", "Pay "
        slide.shapes.title.click_action.hyperlink.address = url
        words = slide.placeholders[1].text_frame.paragraphs[0].add_run()
        words.text, words.hyperlink.address = "online", url
    slide._element.set("show", "0")
    assert marked(files.saved(deck), "pptx") == f"[Dues]({URL})\n\n- Pay [online]({URL})"


def test_excel():
    sheet = (book := openpyxl.Workbook()).active
    for row in (["Ship", "Old", "Form"], *([ship, "Open", "Open"] for ship in "ABC")):
        sheet.append(row)
    sheet["B2"].hyperlink = sheet["C3"].hyperlink = UNSEEN
    sheet["C4"].hyperlink = URL
    sheet.column_dimensions["B"].hidden = sheet.row_dimensions[3].hidden = True
    wanted = f"Ship: A | Form: Open\nShip: C | Form: [Open]({URL})"
    assert marked(files.saved(book), "xlsx") == wanted


def test_a_formula_that_is_a_link():
    book = xlsxwriter.Workbook(buffer := BytesIO())
    book.add_worksheet().write_formula(0, 0, f'=HYPERLINK("{URL}","Form")', None, "Form")
    book.close()
    assert marked(buffer.getvalue(), "xlsx") == f"[Form]({URL})"


@pytest.mark.parametrize("kind", ["text", "spreadsheet"])
def test_opendocument(kind):
    body = f'<p>Send <a href="{URL}">a <span>request</span></a>.</p>'
    if kind == "spreadsheet":
        body = (
            f'<table name="Sheet1"><table-row><table-cell>{body}</table-cell></table-row></table>'
        )
    assert marked(files.open_document(kind, body), "odt") == f"Send [a request]({URL})."


def test_rtf():
    link = rf'{{\field{{\*\fldinst HYPERLINK "{URL}"}}{{\fldrslt a request}}}}'
    assert marked(rf"{{\rtf1\ansi Send {link}.\par}}", "rtf") == f"Send [a request]({URL})."


def put_link(sheet, y, before, words, after, url):
    sheet.put(72, y, before + words + after)
    left, right = (72 + stringWidth(text, "Helvetica", 11) for text in (before, before + words))
    sheet.canvas.linkURL(url, (left, HEIGHT - y - 3, right, HEIGHT - y + 9))


@pytest.mark.parametrize("rotation", [0, 90])
def test_pdf(rotation):
    def page(sheet):
        put_link(sheet, 120, "Not here but (", "here", "), and not here either, you may", "a")
        put_link(sheet, 134, "write to the office of the outer port and ", "send a re-", "", URL)
        put_link(sheet, 148, "", "quest", " in time.", URL)

    assert marked(altered(printed(page), rotation, (30, 30, 580, 780)), "pdf") == (
        "Not here but ([here](a)), and not here either, you may write to the office of the outer "
        f"port and [send a request]({URL}) in time."
    )


def test_a_pdf_gives_no_link_of_a_running_header_or_of_hidden_words():
    def page(sheet):
        put_link(sheet, 40, "", "The pilot", "", UNSEEN)
        sheet.paragraph()
        sheet.canvas.setFillGray(1)
        put_link(sheet, 300, "", "The pilot", "", UNSEEN)

    assert "[" not in marked(printed(page, page, page), "pdf")


@pytest.mark.parametrize(("flags", "wanted"), [(0, f"[Send]({URL})"), (2, "Send")])
def test_a_pdf_link_may_be_switched_off(flags, wanted):
    data = assembled(
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Resources<</Font<</F"
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
        f"/Annots[<</Subtype/Link/F {flags}/Rect[70 645 102 662]/A<</S/URI/URI({URL})>>>>]>>",
        stream("BT /F 12 Tf 72 650 Td (Send it to the office of the outer port) Tj ET"),
    )
    assert marked(data, "pdf") == f"{wanted} it to the office of the outer port"


KEY, TOKEN = "ghp_" + "R7wq2Lz9" * 5, "q8Zr3Kd92mXv71LpA4nB"


@pytest.mark.parametrize(
    ("url", "wanted"),
    [
        ("ftp://jo@port.test:hunter@a.test/", "ftp://jo@port.test:[secret]@a.test/"),
        (f"https://{TOKEN}@a.test/", "https://[secret]@a.test/"),
        (f"/{KEY}", "/[secret]"),
        ("/?password=let%26me&a=%20", "/?password=[secret]&a=%20"),
        (f"/?api_key={TOKEN}#access_token={TOKEN}", "/?api_key=[secret]#access_token=[secret]"),
        ("/?sv=1&sig=q8Zr3Kd92m%2BXv71%3D", "/?sv=1&sig=[secret]"),
        (f"/?u=%2Fa%20b%3Ft%253D{KEY}", "/?u=/a%20b?t=[secret]"),
        ("/?u=ftp%3A%2F%2Fjo%3Ahunter%40b.test", "/?u=ftp://jo:[secret]@b.test"),
        (f"https://a.test:8080/@jo?id={TOKEN}&page_token={TOKEN}&q=a%26b", None),
    ],
)
def test_an_address_loses_its_secrets(url, wanted):
    assert marked(f"Open [it]({url}).", "markdown") == f"Open [it]({wanted or url})."


def test_a_link_on_a_password_goes_with_it():
    rows = "- Berth\n" * 30 + "- [Dues](a)\n- password: "
    assert marked(f"{rows}<P@ssw0rd1.x>", "markdown") == f"{rows}[secret]"


@pytest.mark.parametrize(
    ("source", "left", "wanted"),
    [
        ("Guests\n\n[Form](a)\n\nStaff\n\n[Form](b)", "Guests\n\nForm", ["a"]),
        ("Staff\n\n[Form](b)\n\nAsk Jo\n\nForm\n\nBye", "Ask X\n\nForm\n\nEnd", []),
        ("Ask Jo for the [form](a).", "Ask X for the form.", ["a"]),
    ],
)
def test_the_link_of_removed_words_does_not_pass_to_equal_ones(source, left, wanted):
    document = extract(source.encode(), "markdown", Settings())
    assert [link.url for link in realign(document, replace(document, content=left)).links] == wanted


def test_a_chunk_has_each_of_its_own_links_once():
    filler = "The pilot boards each ship at the outer buoy. " * 8
    text = f"# One\n\n[Dues](a) and [Dues](a). {filler}\n\n# Two\n\n{filler} [Dues](b)"
    chunks = StructuredChunker(Settings(chunk_size=128)).chunk(Document("a", text, source="a.md"))
    assert [chunk.links for chunk in chunks] == [[{"text": "Dues", "url": url}] for url in "ab"]
