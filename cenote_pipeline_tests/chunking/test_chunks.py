import pytest

from cenote_pipeline.chunking import candidates_of, chunks_of
from cenote_pipeline.chunking.coverage import lost_spans
from cenote_pipeline.document.model import Candidate, Chunk, Document, hash_content
from cenote_pipeline.settings import Settings

DOCUMENT = Document("doc", "All aboard.\n\nAll aboard.\n\nMind the\ngap, please.")
SPANS = [(0, 11), (13, 24), (26, 47)]


def placed(*contents, **metadata):
    chunks = [Chunk("", "doc", text, 0, metadata, hash_content(text)) for text in contents]
    return candidates_of(DOCUMENT, chunks, Settings())


@pytest.mark.parametrize(
    "write",
    [str, lambda text: " ".join(text.split()), "Notice: {}".format, "Notice\n{}\n(end)".format],
    ids=["verbatim", "respaced", "prefixed", "framed"],
)
def test_another_chunkers_chunks_are_found_in_the_text(write):
    parts = DOCUMENT.content.split("\n\n")
    candidates = placed(*map(write, parts))
    assert [(c.start, c.end) for c in candidates] == SPANS
    assert lost_spans(DOCUMENT.content, candidates) == []


def test_stated_offsets_count_only_where_they_are_true():
    assert placed("All aboard.", char_start=13, char_end=24)[0].start == 13
    assert placed("All aboard.", char_start=20, char_end=31)[0].start == 0


def test_a_chunk_that_is_not_in_the_text_covers_nothing():
    (candidate,) = placed("Something else", headings=["Guide"])
    assert (candidate.start, candidate.end, candidate.size) == (0, 0, 2)
    assert candidate.headings == ("Guide",)


def test_rejected_candidates_leave_a_gap_in_the_positions():
    candidates = [Candidate("All", 0, 3, 1, rejected="too_short"), Candidate("Mind", 26, 30, 1)]
    assert [chunk.id for chunk in chunks_of(DOCUMENT, candidates)] == ["doc:1"]
