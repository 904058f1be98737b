from itertools import pairwise
from random import Random

import pytest

from cenote_pipeline.chunking import RecursiveCharacterChunker
from cenote_pipeline.document.model import Document
from cenote_pipeline.errors import ConfigurationError
from cenote_pipeline_tests.chunking import texts


def contents(text, *arguments):
    return [c.content for c in RecursiveCharacterChunker(*arguments).chunk(Document("doc", text))]


def test_a_short_text_comes_back_unparsed():
    assert contents("# A <b>title</b>\n\n*Text*") == ["# A <b>title</b>\n\n*Text*"]


def test_paragraphs_that_fit_are_not_cut():
    paragraphs = ["Hi.", "One two. " * 10 + "End.", "So.", "Three four. " * 8 + "End.", "Bye."]
    found = contents("\n\n".join(paragraphs), 100, 20)
    assert all(any(paragraph in content for content in found) for paragraph in paragraphs)


def test_a_separator_stays_with_the_text_before_it():
    assert contents("One is here. Two is here. Three.", 14, 0) == [
        "One is here.", "Two is here.", "Three.",
    ]  # fmt: skip


def test_separators_of_the_users_own_are_taken_literally():
    assert contents("aa.a|*bb.b|*cc.c", 7, 0, ["|*"]) == ["aa.a|*", "bb.b|*", "cc.c"]


def test_the_size_holds_where_no_separator_does():
    found = contents("x" * 100, 30, 0, ["\n"])
    assert "".join(found) == "x" * 100 and max(map(len, found)) <= 30


def test_overlap_is_characters_in_a_text_without_spaces():
    first, second, *_ = contents("abcdefghijklmnopqrstuvwxyz", 10, 3)
    assert first[-3:] == second[:3]


def test_overlap_begins_at_the_start_of_a_word():
    text = texts.paragraph(Random(1), 30)
    chunks = RecursiveCharacterChunker(300, 40).chunk(Document("doc", text))
    for before, chunk in pairwise(chunks):
        start = chunk.metadata["char_start"]
        assert text[start - 1] == " " and 20 < before.metadata["char_end"] - start <= 40


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ((0, 0), "chunk_size"),
        (("9", 0), "chunk_size"),
        ((10, -1), "chunk_overlap"),
        ((10, 10), "chunk_overlap"),
        ((10, 0, ()), "separators"),
        ((10, 0, "\n"), "separators"),
    ],
)
def test_bad_arguments_are_refused_by_name(arguments, name):
    with pytest.raises(ConfigurationError, match=f"^{name} is "):
        RecursiveCharacterChunker(*arguments)
