"""From the packer's candidates to the library's chunks, and back for a chunker of the user's."""

import re
from collections.abc import Sequence
from copy import deepcopy
from difflib import SequenceMatcher
from typing import Any

from cenote_pipeline.model import Candidate, Chunk, Document, hash_content
from cenote_pipeline.settings import Settings
from cenote_pipeline.tokens import counter


def chunks_of(document: Document, candidates: Sequence[Candidate]) -> list[Chunk]:
    """Chunks whose metadata is a copy of the document's, with their place added."""
    return [
        Chunk(
            id=Chunk.make_id(document.id, position),
            document_id=document.id,
            content=candidate.content,
            position=position,
            metadata=deepcopy(document.metadata) | _place(document, candidate),
            content_hash=hash_content(candidate.content),
        )
        for position, candidate in enumerate(candidates)
    ]


def _place(document: Document, candidate: Candidate) -> dict[str, Any]:
    place = {
        "char_start": candidate.start,
        "char_end": candidate.end,
        "headings": list(candidate.headings),
    }
    first, last = document.page_at(candidate.start), document.page_at(candidate.end - 1)
    if first and last:
        place |= {"page_start": first.number, "page_end": last.number}
    return place


def candidates_of(
    document: Document, chunks: Sequence[Chunk], settings: Settings
) -> list[Candidate]:
    """Any chunker's chunks as the pipeline needs them: sized in tokens, and placed in the text.

    A chunk with no text of the document in it gets an empty span, after the chunk before it.
    """
    count, candidates = counter(settings.tokenizer), []
    start, end = -1, 0
    for chunk in chunks:
        span = _stated_span(document.content, chunk)
        start, end = span or _found_span(document.content, chunk.content, start + 1, end)
        stated = chunk.metadata.get("headings")
        headings = tuple(map(str, stated)) if isinstance(stated, list | tuple) else ()
        size = count(chunk.content)
        candidates.append(
            Candidate(chunk.content, start, end, size, headings, len(headings), "custom")
        )
    return candidates


def _stated_span(text: str, chunk: Chunk) -> tuple[int, int] | None:
    start, end = chunk.metadata.get("char_start"), chunk.metadata.get("char_end")
    if isinstance(start, int) and isinstance(end, int) and 0 <= start < end <= len(text):
        return (start, end) if text[start:end] in chunk.content else None
    return None


def _found_span(text: str, content: str, earliest: int, reached: int) -> tuple[int, int]:
    """Where a chunk stands, going by its words, so that spacing and a prefix do not matter."""
    body = content.strip()
    # Where text repeats itself, the latest place that leaves no gap is the one meant.
    ahead = (
        reached + len(text[reached : reached + 1000]) - len(text[reached : reached + 1000].lstrip())
    )
    start = text.rfind(body, earliest, ahead + len(body))
    if body and (start >= 0 or (start := text.find(body, earliest)) >= 0):
        return start, start + len(body)
    return _matching_words(text, body.split(), earliest, ahead + 2 * len(content)) or (
        reached,
        reached,
    )


def _matching_words(text: str, words: list[str], start: int, end: int) -> tuple[int, int] | None:
    """The longest run of a chunk's words that stands between two offsets."""
    places = list(re.finditer(r"\S+", text[start:end]))
    matcher = SequenceMatcher(None, [place[0] for place in places], words, autojunk=False)
    first, _, length = matcher.find_longest_match()
    if not length:
        return None
    return start + places[first].start(), start + places[first + length - 1].end()
