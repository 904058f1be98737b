import pytest

from cenote_pipeline.chunking import MarkdownChunker
from cenote_pipeline.document.model import Document
from cenote_pipeline.errors import ConfigurationError
from cenote_pipeline_tests.chunking import texts

GUIDE = Document("doc", "Hello.\n\n# Guide\n\nOne.\n\n## Fares\n\nTwo.\n\n#### Dogs\n\nThree.")


def test_each_section_is_a_chunk_under_its_path():
    assert [(c.content, c.metadata["headings"]) for c in MarkdownChunker().chunk(GUIDE)] == [
        ("Hello.", []),
        ("Guide\n\nOne.", ["Guide"]),
        ("Guide > Fares\n\nTwo.\n\nDogs\n\nThree.", ["Guide", "Fares"]),
    ]


def test_only_the_given_levels_begin_a_section():
    chunks = MarkdownChunker(heading_levels=[1]).chunk(GUIDE)
    assert [chunk.metadata["headings"] for chunk in chunks] == [[], ["Guide"]]


def test_a_long_section_is_cut_before_its_minor_headings():
    text = "# Guide\n\n" + "".join(f"#### Stop {n}\n\n{'Calm sea. ' * 15}\n\n" for n in range(9))
    chunks = MarkdownChunker().chunk(Document("doc", text))
    assert len(chunks) > 2 and all(c.content.startswith("Guide\n\nStop ") for c in chunks)


def test_the_path_counts_against_the_size():
    document = Document("doc", f"# Guide\n\n## Fares\n\n{texts.prose(1, 9)}")
    for chunk in MarkdownChunker(120, 20).chunk(document)[1:]:
        assert chunk.content.startswith("Guide > Fares\n\n") and len(chunk.content) <= 120


@pytest.mark.parametrize("levels", [(), (0, 1), (7,)])
def test_levels_that_markdown_lacks_are_refused(levels):
    with pytest.raises(ConfigurationError, match="heading_levels"):
        MarkdownChunker(heading_levels=levels)
