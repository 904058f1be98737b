"""What leads from a chunk to somewhere else: its boxes on the page, and its links."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cenote_pipeline.chunking.coverage import has_its_span
from cenote_pipeline.document.boxes import Boxes
from cenote_pipeline.document.links import links_in
from cenote_pipeline.document.model import Candidate, Document, PageBox, hash_content


def taken_back(document: Document) -> Document:
    """A document that a program has had. With other text than was read, it has no boxes or links.

    They would slice the wrong words, and an address may spell out what the program has redacted.
    """
    if document.read_hash and document.read_hash != hash_content(document.content):
        document = replace(document, spots=(), header_spots=(), links=())
    return replace(document, read_hash="")


def references_of(
    document: Document, candidates: Sequence[Candidate]
) -> Iterator[tuple[tuple[PageBox, ...], list[dict[str, str]]]]:
    """Each candidate's boxes and links. It has none if a chunker has changed its text."""
    boxes = Boxes(document)
    for candidate in candidates:
        start, end = candidate.start, candidate.end
        if (document.spots or document.links) and has_its_span(candidate, document.content):
            yield boxes.of(start, end) if document.spots else (), links_in(document, start, end)
        else:
            yield (), []
