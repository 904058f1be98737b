import pytest

from cenote_pipeline.chunking import CodeChunker, cut
from cenote_pipeline.document.model import Document
from cenote_pipeline.readers.text.parsing import parse_text
from cenote_pipeline.settings import Settings

SMALL = Settings(chunk_size=120)
BRACES = "  // Fare N.\n  SIGNATURE {\n    log(N);\n\n    log(N + 1);\n  }"
# For each extension: what opens and closes the enclosing definition, and one of its members.
SOURCES = {
    "py": (
        "class Fares:",
        "",
        "  # Fare N.\n  @cache\n  def fareN():\n    log(N)\n\n    log(N + 1)",
    ),
    "rb": ("class Fares", "end", "  # Fare N.\n  def fareN\n    log(N)\n\n    log(N + 1)\n  end"),
    "js": ("class Fares {", "}", BRACES.replace("SIGNATURE", "fareN()")),
    "ts": ("export class Fares {", "}", BRACES.replace("SIGNATURE", "fareN(): void")),
    "tsx": ("class Fares {", "}", BRACES.replace("SIGNATURE", "fareN(): void")),
    "java": ("class Fares {", "}", BRACES.replace("SIGNATURE", "@Test\n  void fareN()")),
    "cs": ("class Fares {", "}", BRACES.replace("SIGNATURE", "void FareN()")),
    "kt": ("class Fares {", "}", BRACES.replace("SIGNATURE", "fun fareN()")),
    "cpp": ("namespace Fares {", "}", BRACES.replace("SIGNATURE", "void fareN()")),
    "rs": ("impl Fares {", "}", BRACES.replace("SIGNATURE", "#[inline]\n  fn fareN()")),
    "php": ("<?php\nclass Fares {", "}", BRACES.replace("SIGNATURE", "function fareN()")),
    "go": ("package main", "", BRACES.replace("SIGNATURE", "func fareN()")),
    "c": ("#include <log.h>", "", BRACES.replace("SIGNATURE", "void fareN(void)")),
    "sh": ("set -e", "", "# Fare N.\nfareN() {\n  log N\n\n  log N 1\n}"),
}


@pytest.mark.parametrize("extension", SOURCES)
def test_definitions_stay_whole_with_their_comments(extension):
    opening, closing, member = SOURCES[extension]
    members = [member.replace("N", str(n)) for n in range(20)]
    document = Document("doc", "\n".join([opening, *members, closing]), source=f"a.{extension}")
    chunks = CodeChunker(SMALL).chunk(document)
    assert len(chunks) > 3
    assert all(any(member in chunk.content for chunk in chunks) for member in members)
    assert "Fares" not in opening or all("Fares" in chunk.content for chunk in chunks)


def test_a_piece_of_a_long_method_is_fenced_under_its_signatures():
    body = "".join(f"        total += price('café', {n})\n" for n in range(60))
    text = f"class Fares:\n    def total(self):\n{body}"
    first, *rest = CodeChunker(SMALL, language="python").chunk(Document("doc", text))
    assert first.content.startswith("```python\nclass Fares:\n    def total(self):\n        total")
    for chunk in rest:
        assert chunk.content.startswith("class Fares: > def total(self):\n\n```python\n        t")
        assert chunk.content.endswith(")\n```")
        assert chunk.metadata["headings"] == ["class Fares:", "def total(self):"]


def test_a_language_without_a_grammar_is_cut_at_blank_lines():
    queries = [f"SELECT fare\nFROM stops\nWHERE id = {n};" for n in range(40)]
    chunks = CodeChunker(SMALL).chunk(Document("fares.sql", "\n\n".join(queries)))
    assert len(chunks) > 3
    assert all(
        c.content.startswith("```sql\nSELECT") and c.content.endswith(";\n```") for c in chunks
    )


def test_the_fence_is_longer_than_any_in_the_code():
    (chunk,) = CodeChunker(language="python").chunk(Document("doc", 'mark = "```"'))
    assert chunk.content == '````python\nmark = "```"\n````'


def test_the_pipeline_cuts_a_source_file_as_code():
    text = "\n".join(f"def fare{n}():\n    return {n}" for n in range(50))
    candidates = cut(parse_text(text, file_path="fares.py"), SMALL)
    assert {candidate.cut for candidate in candidates} == {"definition", "end"}
