import base64
import json

import pytest

from cenote_pipeline_tests.doc_examples import save_examples
from cenote_pipeline_tests.readers.containers.files import zip_of
from cenote_pipeline_tests.sites import prose


def binder(sheets, note):
    files = {"box.zip": base64.b64encode(zip_of({"a.md": prose("a", 1)})).decode()}
    return json.dumps({"sheets": sheets, "notes": {"first": note}, "files": files})


def test_the_manuals_reader_gives_pages_and_members(site):
    save_examples("plugins", site.home, "binder.py")
    site.configure(plugins={"readers": {".binder": "binder:read"}})
    sheets = [prose(1, 1, 20).split("\n")[-1], "", prose(3, 1, 20).split("\n")[-1]]
    site.write("a.binder", binder(sheets, "The hook sticks at half tide."))
    site.run(chunk_overlap=0)
    assert site.chunks().select("source_path", "page_start", "page_end").rows() == [
        ("a.binder", 1, 1),
        ("a.binder", 3, 3),
        ("a.binder!/box.zip!/a.md", None, None),
        ("a.binder!/first", None, None),
    ]
    site.write("a.binder", binder([], "The hook has been greased since."))
    assert site.run(chunk_overlap=0)["documents_chunked"] == 1
    assert site.document("a.binder")["status"] == "ready"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("yield 'a.md', 'text, not bytes'", "must yield"),
        ("yield Document('', 'one'); yield Document('', 'two')", "must yield"),
        ("yield 'a.md', b'Some words.'; 1 / 0", "raised ZeroDivisionError"),
        ("return Document('', 'one two', pages=(Page(1, 4), Page(2, 0)))", "in order"),
    ],
)
def test_a_reader_that_gives_something_else_fails_its_file(site, body, message):
    code = f"from cenote_pipeline import *\n__version__ = 1\ndef read(data): {body}\n"
    (site.home / "own.py").write_text(code)
    site.configure(plugins={"readers": {".own": "own:read"}})
    site.write("a.own", "x")
    site.run()
    ((code, said),) = site.table("documents").select("error_code", "error_message").rows()
    assert code == "plugin" and message in said
