from cenote_pipeline_tests.readers.named import error_code, read
from cenote_pipeline_tests.readers.office.files import lines, removed, zipped


def book(**more):
    pages = {
        "nav": "<ol><li><a href='b.xhtml'>Go</a></ol>",
        "b": "<h1>Tides</h1><p>High at six.",
        "a b": "<title/><h1>Fees</h1><table><tr><th>Quay<th>Fee<tr><td>North<td>40</table>",
    }
    manifest = "".join(
        f'<item id="{name}" href="text/{name.replace(" ", "%20")}.xhtml" properties="{name}"/>'
        for name in sorted(pages)
    )
    spine = "".join(f'<itemref idref="{name}"/>' for name in pages)
    metadata = "<title>Harbour guide</title><creator>Port office</creator>"
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="in/book.opf"/></container>',
            "in/book.opf": f"<package><metadata>{metadata}</metadata>"
            f"<manifest>{manifest}</manifest><spine>{spine}</spine></package>",
            **{f"in/text/{name}.xhtml": page for name, page in pages.items()},
            **more,
        }
    )


def locking(part):
    return {"META-INF/encryption.xml": f'<encryption><CipherReference URI="{part}"/></encryption>'}


def test_a_book_is_read_in_the_order_of_its_spine_without_its_navigation():
    document = read("a.epub", book())
    assert lines(document) == ["# Tides", "High at six.", "# Fees", "Quay: North | Fee: 40"]
    assert (document.title, document.author) == ("Harbour guide", "Port office")
    assert removed(document) == ["1. Go"]


def test_only_a_locked_page_makes_a_book_encrypted():
    assert "Tides" in read("a.epub", book(**locking("in/font.otf"))).content
    assert error_code("a.epub", book(**locking("in/text/b.xhtml"))) == "encrypted"


def test_the_unpacked_size_is_limited():
    assert (
        error_code("a.epub", book(padding=" " * 1_000_001), max_unpacked_mb=1) == "max_unpacked_mb"
    )
