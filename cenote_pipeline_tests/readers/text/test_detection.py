import pytest

from cenote_pipeline.document.model import ContentType
from cenote_pipeline.readers.text.detection import detect_content_type, detect_with_reason
from cenote_pipeline.readers.text.parsing import parse_text

PAGE = "<!DOCTYPE html><html><body><p>Hello</p></body></html>"
GUIDE = "# Guide\n\nSee [the map](https://example.org).\n\n## Run\n\n```sh\nmake\n```\n"
SCRIPT = "# Load the tides\nimport csv\n\n# Then print them\nfor row in rows:\n    print(row)\n"


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("", None, "plain"),
        ("Sail when depth < 9 and beam > 2.\n- rope\n- tar\n", None, "plain"),
        ("Order #4 is late.\n#5 is not.", None, "plain"),
        ("Wrap it as <p>this</p>.\n" + "More about that.\n" * 20, None, "plain"),
        ("# Guide\n\nSome text.", None, "markdown"),
        ("\ufeff# Guide\r\rSome text.", None, "markdown"),
        ("See [the map](https://example.org).", None, "markdown"),
        ("a | b\n--- | ---\n1 | 2\n", None, "markdown"),
        (f"Like so:\n\n```html\n{PAGE}\n```\n", None, "markdown"),
        (f"Like so:\n\n~~~html\n{PAGE}\n~~~\n", None, "markdown"),
        (PAGE, None, "html"),
        ("<p>One paragraph.</p>", None, "html"),
        ("<div><h1>Setup</h1><p>Run:</p><pre>\n# as root\nmake\n</pre></div>", None, "html"),
        (SCRIPT, None, "code"),
        ('# Tides\n"""\n' + "More of it.\n" * 20 + f'"""\n{SCRIPT}', None, "code"),
        ("#!/bin/sh\n# Clean up\nrm x\n", None, "code"),
        ('{"text": "# Title"}', None, "code"),
        ("Just words.", "NOTES.MD", "markdown"),
        ("Just words.", "page.htm", "html"),
        ("# Guide\n\nSome text.", "notes.txt", "plain"),
        (GUIDE, "notes.txt", "markdown"),
        (GUIDE, "notes.html", "markdown"),
        (PAGE, "notes.txt", "html"),
        (PAGE, "notes.md", "html"),
        ("<div><p>a</p><p>b</p><p>c</p></div>\n\n" + GUIDE, "README.md", "markdown"),
        (GUIDE, "tool.py", "code"),
    ],
)
def test_a_name_decides_unless_the_markers_are_clear(text, name, expected):
    assert detect_content_type(text, name) is ContentType(expected)


def test_a_verdict_gives_its_confidence_and_its_reason():
    verdict = detect_with_reason(GUIDE, ContentType.PLAIN)
    assert 0.8 <= verdict.confidence <= 1
    assert verdict.reason == (
        "it has # headings, links, code fences, although the file's name says plain"
    )


@pytest.mark.parametrize(
    ("text", "name", "language"),
    [
        (SCRIPT, "a/Tides.PY", "python"),
        ("all:\n\ttrue", "Makefile", "make"),
        ("#!/bin/sh\nls", None, "bash"),
    ],
)
def test_a_source_file_is_one_bare_code_block(text, name, language):
    document = parse_text(text, file_path=name)
    assert (document.content_type, document.content) == ("code", text.rstrip())
    assert [(block.kind, block.language) for block in document.blocks] == [("code", language)]
