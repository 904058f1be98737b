import subprocess
import sys
from hashlib import sha256

import pytest

from cenote_pipeline import (
    ConfigurationError,
    ContentType,
    ReadError,
    Settings,
    chunk_file,
    chunk_text,
    read_document,
)
from cenote_pipeline_tests.sites import SAMPLES

MANUAL = SAMPLES / "harbor-freightways" / "policies" / "safety-manual.pdf"


def test_chunk_text_detects_markup_unless_it_is_told_the_type():
    page = "<html><body><h1>Tides</h1><p>High water is at noon.</p></body></html>"
    assert chunk_text(page) == ["Tides\n\nHigh water is at noon."]
    assert chunk_text(page, ContentType.PLAIN) == [page]


def test_chunk_text_refuses_a_type_that_no_string_has():
    with pytest.raises(ConfigurationError, match="'pdf', but must be one of plain, markdown"):
        chunk_text("Hi", "pdf")


def test_blank_text_has_no_chunks_and_a_lone_word_has_one():
    assert (chunk_text(" \n"), chunk_text("Hi")) == ([], ["Hi"])


def test_chunk_file_gives_the_chunks_that_the_pipeline_publishes(site):
    site.write("manual.pdf", MANUAL.read_bytes())
    site.run(chunk_size=120)
    chunks = chunk_file(MANUAL, settings=Settings(chunk_size=120))
    assert [(c.content, c.position) for c in chunks] == site.chunks()[
        "content", "chunk_number"
    ].rows()
    assert all(c.content_hash == sha256(c.content.encode()).hexdigest() for c in chunks)


@pytest.mark.parametrize(
    ("name", "data", "code"),
    [
        ("cut.pdf", MANUAL.read_bytes()[:500], "corrupt"),
        ("big.txt", b"a " * 600_000, "max_file_mb"),
    ],
    ids=["corrupt", "large"],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(tmp_path, name, data, code):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(ReadError, match=name) as raised:
        read_document(tmp_path / name, settings=Settings(max_file_mb=1))
    assert raised.value.code == code


@pytest.mark.parametrize(
    "use",
    [
        f"import cenote_pipeline as c; c.chunk_text('a'); c.chunk_file({str(MANUAL)!r})",
        "from cenote_pipeline.cli import command; command(['run', '-h'], standalone_mode=False)",
    ],
    ids=["library", "help"],
)
def test_neither_dagster_nor_polars_nor_the_network_is_needed(use):
    program = (
        "import sys\n"
        "sys.addaudithook(lambda event, _: event == 'socket.getaddrinfo' and sys.exit('network'))\n"
        f"{use}\n"
        "print(sorted({'dagster', 'polars'} & set(sys.modules)))"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert done.stdout.splitlines()[-1] == "[]"
