import pytest

from cenote_pipeline.chunking.rejections import mark_rejections
from cenote_pipeline.chunking.tokens import token_count
from cenote_pipeline.document.model import Candidate, Document, Page
from cenote_pipeline.settings import Settings

GOOD = "The ferry leaves the north quay at seven."


def reasons(*bodies, prefix="", pages=(), **settings):
    candidates, start = [], 0
    for body in bodies:
        size = token_count(prefix + body)
        candidates.append(Candidate(prefix + body, start, start + len(body), size))
        start += len(body)
    document = Document("doc", "".join(bodies), pages=pages)
    return [c.rejected for c in mark_rejections(document, candidates, Settings(**settings))]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (" \n", "empty"),
        ("Go.", "too_short"),
        (GOOD * 50, "too_large"),
        ("Th\ufffd f\ufffdrr\ufffd l\ufffd\ufffdv\ufffds", "unreadable"),
        ("a\x01b\x02c\x03 " * 9, "unreadable"),
        (f"{GOOD} Caf\ufffd open.", None),
        ("เรือออกเจ็ดโมง\u200b\n\tนะ 渡轮七点出发 👩🏽‍🚒", None),
    ],
)
def test_each_fault_has_its_reason(body, reason):
    assert reasons(GOOD, body) == [None, reason]


def test_the_heading_path_does_not_make_a_chunk_long_enough():
    assert reasons(GOOD, "Go.", prefix="Guide > Fares > Dogs and bikes\n\n") == [None, "too_short"]


def test_a_documents_only_chunk_is_never_too_short():
    assert reasons("Go.") == [None]


def test_a_minimum_of_zero_keeps_every_chunk():
    assert reasons(GOOD, "Go.", min_chunk_size=0) == [None, None]


def test_only_text_from_badly_read_pages_is_unreadable():
    pages = (Page(1, 0, 0.9), Page(2, len(GOOD), 0.2), Page(3, 2 * len(GOOD) + 9))
    assert reasons(GOOD, GOOD, GOOD, pages=pages) == [None, "unreadable", None]


@pytest.mark.parametrize(
    ("body", "reason"), [("• • • | — | ■ ■", "empty"), ("7", None), ("👍", None)]
)
def test_a_chunk_needs_a_word_of_its_own(body, reason):
    assert reasons(body, prefix="Fares\n\n") == [reason]
