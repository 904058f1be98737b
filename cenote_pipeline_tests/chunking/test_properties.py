"""What holds for every chunker, on every text and at every size."""

from itertools import pairwise
from random import Random

import pytest
import regex

from cenote_pipeline.chunking import (
    CodeChunker,
    MarkdownChunker,
    RecursiveCharacterChunker,
    StructuredChunker,
)
from cenote_pipeline.chunking.tokens import exact_counter
from cenote_pipeline.document.model import Chunk, Document, hash_content
from cenote_pipeline.readers.text.parsing import parse_text
from cenote_pipeline.settings import Settings
from cenote_pipeline_tests.chunking import texts

SEEDS = range(60)
IN_TOKENS = (StructuredChunker, CodeChunker)
every_chunker = pytest.mark.parametrize(
    "kind", [*IN_TOKENS, MarkdownChunker, RecursiveCharacterChunker]
)


def make(kind, size, overlap):
    if kind in IN_TOKENS:
        return kind(Settings(chunk_size=size, chunk_overlap=overlap))
    return kind(size, overlap)


def sizes_of(kind, contents):
    return exact_counter("cl100k_base")(contents) if kind in IN_TOKENS else map(len, contents)


def case(kind, seed):
    """A document with the size and overlap to cut it at. Four tokens hold any one character."""
    chance = Random(seed)
    size = chance.choice((4, 7, 16, 30, 64, 150, 400))
    overlap = chance.choice((0, size // 6, size // 2, size - 1))
    text = texts.awkward(seed) if seed % 3 else texts.markdown(seed, 3 + size // 20)
    if kind in (CodeChunker, RecursiveCharacterChunker):
        return Document("doc", text, source=chance.choice(("a.py", "a.js", None))), size, overlap
    return parse_text(text, chance.choice(("markdown", "plain"))), size, overlap


def spans_of(chunks):
    return [(chunk.metadata["char_start"], chunk.metadata["char_end"]) for chunk in chunks]


@pytest.fixture(scope="module", params=[*IN_TOKENS, MarkdownChunker, RecursiveCharacterChunker])
def cuttings(request):
    cases = [(seed, *case(request.param, seed)) for seed in SEEDS]
    return request.param, [
        (seed, document, size, overlap, make(request.param, size, overlap).chunk(document))
        for seed, document, size, overlap in cases
    ]


def test_no_chunk_exceeds_the_size(cuttings):
    kind, results = cuttings
    for seed, _, size, _, chunks in results:
        assert max(sizes_of(kind, [c.content for c in chunks]), default=0) <= size, seed


def test_no_text_is_lost(cuttings):
    for seed, document, _, _, chunks in cuttings[1]:
        reached = 0
        for start, end in [*spans_of(chunks), (len(document.content), 0)]:
            assert not document.content[reached:start].strip(), seed
            reached = end


def test_offsets_slice_the_text_that_is_in_the_chunk(cuttings):
    for seed, document, _, _, chunks in cuttings[1]:
        for chunk, (start, end) in zip(chunks, spans_of(chunks), strict=True):
            assert document.content[start:end].strip(), seed
            assert document.content[start:end] in chunk.content, seed


def test_order_is_kept_and_no_more_than_the_overlap_is_repeated(cuttings):
    kind, results = cuttings
    for seed, document, _, overlap, chunks in results:
        spans = spans_of(chunks)
        for (start, end), (next_start, next_end) in pairwise(spans):
            assert start < next_start and end < next_end, seed
            assert max(sizes_of(kind, [document.content[next_start:end]])) <= overlap, seed


def test_a_grapheme_that_fits_is_not_cut(cuttings):
    for seed, document, size, _, chunks in cuttings[1]:
        text = document.content
        inside = {
            at
            for match in regex.finditer(r"\X", text)
            if not match[0].isspace()
            for at in range(match.start() + 1, match.end())
        }
        edges = {at for span in spans_of(chunks) for at in span}
        assert size < 64 or not edges & inside, seed


def test_the_same_input_gives_the_same_chunks(cuttings):
    kind, results = cuttings
    for _, document, size, overlap, chunks in results[::4]:
        assert make(kind, size, overlap).chunk(document) == chunks


@every_chunker
@pytest.mark.parametrize("text", ["", " \n\t\n"])
def test_an_empty_document_has_no_chunks(kind, text):
    assert kind().chunk(Document("doc", text)) == []


@every_chunker
@pytest.mark.parametrize("size", [1, 2, 3])
def test_the_smallest_sizes_hold(kind, size):
    chunks = make(kind, size, size - 1).chunk(Document("doc", "Ferries sail daily, at 7.30."))
    assert max(sizes_of(kind, [chunk.content for chunk in chunks])) <= size
    assert chunks[0].content[0] == "F" and chunks[-1].content[-1] == "."


@every_chunker
def test_chunks_are_numbered_hashed_and_own_their_metadata(kind):
    document = Document("doc", texts.prose(1, 30), {"tags": ["a"]})
    chunks = kind().chunk(document)
    chunks[0].metadata["tags"].append("b")
    assert document.metadata == {"tags": ["a"]} and chunks[1].metadata["tags"] == ["a"]
    for position, chunk in enumerate(chunks):
        assert (chunk.id, chunk.position) == (Chunk.make_id("doc", position), position)
        assert (chunk.document_id, chunk.content_hash) == ("doc", hash_content(chunk.content))


@every_chunker
@pytest.mark.parametrize("write", [texts.prose, texts.markdown])
def test_an_edit_changes_only_the_chunks_around_it(kind, write):
    text, chance, changed = write(5, 120), Random(5), []
    before = {chunk.content for chunk in kind().chunk(Document("doc", text))}
    for gap in chance.sample(list(regex.finditer(r"\. ", text)), 12):
        edited = f"{text[: gap.end()]}{texts.sentence(chance)} {text[gap.end() :]}"
        changed.append(len({c.content for c in kind().chunk(Document("doc", edited))} - before))
    assert len(before) > 30
    assert sum(changed) / len(changed) <= 2.5 and max(changed) <= 6
