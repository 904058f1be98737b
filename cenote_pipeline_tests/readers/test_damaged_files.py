"""Whatever happens to a file, reading it gives a sound document or a `ReadError`."""

import io
import random
import zipfile
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cenote_pipeline import ReadError, Settings
from cenote_pipeline.errors import SKIPPED_CODES
from cenote_pipeline.readers import claimed_type, extract
from cenote_pipeline.readers.text.parsing import parse_text
from cenote_pipeline.settings import SETTINGS
from cenote_pipeline_tests.readers.test_versions import INPUTS, NAMES

CORPUS = Path(__file__).parents[2] / "data" / "raw"
SAMPLES = sorted(path for path in CORPUS.rglob("*.*") if path.is_file() and path.suffix != ".yaml")
CODES = {*SKIPPED_CODES, "corrupt", "encrypted", "ocr_unavailable", *SETTINGS}
PIECES = [
    *("\n", "\n\n", "    ", "word", "é", "\0", "# ", "> ", "- ", "1. ", "```", "---\n", "|a|b|\n"),
    *("|-|-|\n", "[", "](x)", "![", "[^n]", "[^n]: ", "**", "$$", "&#1;", ":::", "!!! a", "a: [b"),
    *("<table>", "</table>", "<tr>", "<th>", "<td rowspan=2>", "<td colspan=0>", "<nav>", "<h1>"),
    *("<pre>", "<br>", "<ol start=-1 type=i>", "<li>", "<dt>", "<dd>", "<svg>", "<Tab>", "</Tab>"),
    *("<!--", "-->", "<x>", "<img alt>", "<p class hidden>", "<meta content>", "<frameset>"),
]


def assert_sound(document):
    edges = [edge for block in document.blocks for edge in (block.start, block.end)]
    assert all(a <= b for a, b in pairwise([0, *edges, len(document.content)]))
    in_blocks = "".join(document.content[block.start : block.end] for block in document.blocks)
    assert "".join(in_blocks.split()) == "".join(document.content.split())
    assert b"\0" not in document.content.encode()


def damaged(data, chance):
    start = chance.randrange(len(data) + 1)
    end = start + chance.randrange(1, 40)
    middle = chance.choice([b"", bytes(end - start), chance.randbytes(end - start), data[:start]])
    return chance.choice([data[:start], data[:start] + middle + data[end:]])


def with_a_damaged_part(data, chance):
    """Damage inside a sound container reaches the reader, where a bad checksum would not."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(buffer, "w") as copy:
        victim = chance.choice(source.namelist())
        for name in source.namelist():
            part = source.read(name)
            copy.writestr(name, damaged(part, chance) if name == victim else part)
    return buffer.getvalue()


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_damaged_copies_of_the_sample_corpus(path, monkeypatch):
    monkeypatch.setenv("PATH", "")  # Without Tesseract, which takes seconds a page.
    data, chance = path.read_bytes(), random.Random(path.name)
    copies = [damaged(data, chance) for _ in range(15)]
    if zipfile.is_zipfile(path):
        copies += [with_a_damaged_part(data, chance) for _ in range(15)]
    for copy in copies:
        try:
            assert_sound(extract(copy, claimed_type(path.name), Settings()))
        except ReadError as error:
            assert error.code in CODES, error


# The first two would wait for Tesseract, and a record's bytes are the pipeline's own.
@pytest.mark.parametrize("name", [n for n in NAMES if n not in ("pdf", "image", "record")])
def test_damaged_copies_of_each_readers_snapshot_input(name):
    data, chance = INPUTS[name](), random.Random(name)
    for _ in range(12):
        try:
            assert_sound(extract(damaged(data, chance), name, Settings()))
        except ReadError as error:
            assert error.code in CODES, error


@pytest.mark.parametrize("content_type", ["markdown", "html", None])
@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(pieces=st.lists(st.sampled_from(PIECES), max_size=40))
def test_no_jumble_of_markup_is_an_error(content_type, pieces):
    assert_sound(parse_text("".join(pieces), content_type))


@pytest.mark.parametrize("claimed", ["", "plain", "markdown", "html", "code:python"])
@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(text=st.text(), encoding=st.sampled_from(["utf-8", "utf-16", "gbk"]), seed=st.integers())
def test_damaged_text_in_any_encoding(claimed, text, encoding, seed):
    data = damaged(text.encode(encoding, "replace"), random.Random(seed))
    try:
        assert_sound(extract(data, claimed, Settings()))
    except ReadError as error:
        assert error.code in CODES, error
