"""Files that a PDF or an Office document carries."""

import struct
from io import BytesIO

import pypdfium2 as pdfium
import pytest

from cenote_pipeline import ReadError
from cenote_pipeline_tests.readers.containers.files import compound_file, read
from cenote_pipeline_tests.readers.office.files import (
    lines,
    links,
    open_document,
    paragraph,
    unzipped,
    word_file,
    zipped,
)
from cenote_pipeline_tests.readers.pdf.printing import Sheet, printed

INNER = word_file(paragraph("The inner words."))


def pdf_with(files, draw=Sheet.paragraph):
    pdf = pdfium.PdfDocument(printed(draw))
    for name, data in files.items():
        pdf.new_attachment(name).set_data(data)
    pdf.save(buffer := BytesIO())
    return buffer.getvalue()


def word_file_with(parts, body=None, **targets):
    outer = unzipped(word_file(body or paragraph("The outer words.")))
    return zipped(outer | parts | {"word/_rels/document.xml.rels": links(**targets)})


def packaged(name, data):
    paths = b"\x02\x00%b\0C:\\%b\0\0\0\3\0" % (name, name) + struct.pack("<I", 2) + b"t\0"
    return compound_file(
        {"\x01Ole10Native": bytes(4) + paths + struct.pack("<I", len(data)) + data}
    )


def test_a_pdfs_attachments_are_members_even_if_its_pages_are_blank():
    for draw in (Sheet.paragraph, lambda sheet: None):
        assert read(pdf_with({"fees.md": b"Ten."}, draw), "pdf")[1] == {"fees.md": b"Ten."}


def test_a_file_behind_a_paper_clip_is_a_member():
    clip = b"<</Subtype/FileAttachment/Rect[0 0 9 9]/FS<</F(a.md)/EF<</F 4 0 R>>>>>>"
    objects = (
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Annots[%b]>>" % clip,
        b"<</Length 4>>stream\nTen.\nendstream",
    )
    body = b"".join(b"%d 0 obj\n%b\nendobj\n" % own for own in enumerate(objects, 1))
    assert read(b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF", "pdf")[1] == {
        "a.md": b"Ten."
    }


@pytest.mark.parametrize(
    ("part", "data", "wanted"),
    [
        ("Inner.docx", INNER, {"Inner.docx": INNER}),
        ("o.bin", packaged(b"notes.txt", b"Ten."), {"notes.txt": b"Ten."}),
        ("o.bin", compound_file({"CONTENTS": b"%PDF-1.4"}), {"o.pdf": b"%PDF-1.4"}),
        ("o.bin", compound_file({"Equation Native": b"x"}), {}),
        ("o.bin", compound_file({"Package": b"x"})[:600], {"o.bin": "corrupt"}),
    ],
    ids=["document", "packaged", "pdf", "equation", "damaged"],
)
def test_an_object_in_a_word_file_is_a_member_if_it_is_a_file(part, data, wanted):
    outer = word_file_with({f"word/embeddings/{part}": data}, oleObject=f"embeddings/{part}")
    document, members = read(outer, "docx")
    assert (lines(document), members) == (["The outer words."], wanted)


def test_the_workbook_behind_a_chart_is_left_out():
    parts = {"word/embeddings/data.xlsx": INNER}
    parts["word/charts/_rels/chart1.xml.rels"] = links(package="../embeddings/data.xlsx")
    assert read(word_file_with(parts), "docx")[1] == {}


def test_a_document_inside_an_opendocument_file_is_a_member():
    kind = "application/vnd.oasis.opendocument.text"
    parts = {
        "Object 1/content.xml": unzipped(open_document("text", "<p>Inner.</p>"))["content.xml"],
        "META-INF/manifest.xml": f'<m><entry full-path="Object 1/" media-type="{kind}"/></m>',
    }
    _, members = read(open_document("text", "<p>Outer.</p>", **parts), "odt")
    assert lines(read(members["Object 1.odt"], "odt")[0]) == ["Inner."]


def importing(inner, padding=0):
    body = '<altChunk r:id="aFChunk"/>' + " " * padding
    return word_file_with({"word/inner.docx": inner}, body, aFChunk="inner.docx")


def test_reads_inside_a_read_share_one_budget_of_size_and_depth():
    large = importing(importing(INNER, 600_000), 600_000)
    assert lines(read(large, "docx", max_unpacked_mb=2, max_nesting=2)[0]) == ["The inner words."]
    for limit in ("max_unpacked_mb", "max_nesting"):
        with pytest.raises(ReadError, match=limit):
            read(large, "docx", **{limit: 1})
