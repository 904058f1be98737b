"""Moving a document's offsets after a step has changed its content and nothing else."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cache
from itertools import accumulate

from msgspec import structs

from cenote_pipeline.document.model import Block, Document, Link, Spot
from cenote_pipeline.document.spans import Span

_LEVELS = [re.compile(cut) for cut in (r"(?<=\n\n)(?!\n)", r"(?<=\n)(?!\n)", r"(?<=\s)|(?=\n)")]
"""Paragraphs are compared first, then the lines of those that differ, then their words."""
_MOST_PIECES = 5000
"""Comparing more words than this at once takes too long."""
_LEAD = 20  # characters


def realign(old: Document, new: Document) -> Document:
    """`new`, with what it took over from `old` at its place. Changed text loses boxes and links."""
    if new.content == old.content:
        return new
    is_laid_out_anew = new.blocks != old.blocks
    if is_laid_out_anew and not (new.spots or new.links):
        return new
    moves = _Moves(old.content, new.content)
    spots = (
        spot if is_same else Spot(spot.start, spot.end, 0) for spot, is_same in moves.of(new.spots)
    )
    links = _kept_links(old.content, new, moves)
    headers = (spot for spot, _ in moves.of(new.header_spots))
    new = replace(new, spots=tuple(spots), header_spots=tuple(headers), links=tuple(links))
    if is_laid_out_anew:
        return new
    return replace(
        new,
        blocks=tuple(_moved_blocks(old.content, new, moves)),
        pages=tuple(structs.replace(page, start=moves.start(page.start)) for page in new.pages),
        removed=tuple(structs.replace(r, offset=moves.start(r.offset)) for r in new.removed),
    )


class _Moves:
    """Where the old text's offsets are in the new one."""

    def __init__(self, old: str, new: str) -> None:
        self._texts = old, new
        lengths = list(_pair(old, new, 0))
        self._old = [0, *accumulate(length for length, _ in lengths)]
        self._new = [0, *accumulate(length for _, length in lengths)]

    def start(self, offset: int) -> int:
        piece = bisect_right(self._old, offset) - 1
        if piece + 1 == len(self._old):
            return self._new[-1]
        return min(self._new[piece] + offset - self._old[piece], self._new[piece + 1])

    def end(self, offset: int) -> int:
        """As `start`, but before any text that was inserted there."""
        piece = bisect_right(self._old, offset - 1)
        is_at_cut = piece < len(self._old) and self._old[piece] == offset
        return self._new[piece] if is_at_cut else self.start(offset)

    def of(self, spans: Iterable[Span]) -> Iterator[tuple[Span, bool]]:
        """Each span at its new place, and whether it has the same text there."""
        old, new = self._texts
        for span in spans:
            start = self.start(span.start)
            end = max(start, self.end(span.end))
            is_same = new[start:end] == old[span.start : span.end]
            yield structs.replace(span, start=start, end=end), is_same


def _pair(old: str, new: str, level: int) -> Iterator[tuple[int, int]]:
    """The lengths of the pieces of the two texts that stand for each other, in order."""
    if old == new or not old or not new or level == len(_LEVELS):
        yield len(old), len(new)
        return
    before, after = _LEVELS[level].split(old), _LEVELS[level].split(new)
    if level == len(_LEVELS) - 1 and max(len(before), len(after)) > _MOST_PIECES:
        yield len(old), len(new)
        return
    # A piece that has become the last has lost its line end, and is the same for all that.
    bare = [[piece.rstrip("\n") for piece in pieces] for pieces in (before, after)]
    matcher = SequenceMatcher(None, bare[0], bare[1])
    for _, first, last, new_first, new_last in matcher.get_opcodes():
        ours, theirs = before[first:last], after[new_first:new_last]
        if len(ours) != len(theirs):
            ours, theirs = ["".join(ours)], ["".join(theirs)]
        for one, other in zip(ours, theirs, strict=True):
            yield from _pair(one, other, level + 1)


def _kept_links(before: str, new: Document, moves: _Moves) -> Iterator[Link]:
    """Where one of several equal words has gone, only the text before them tells which."""

    @cache
    def is_rarer(words: str) -> bool:
        return new.content.count(words) < before.count(words)

    for old, (link, is_same) in zip(new.links, moves.of(new.links), strict=True):
        lead = before[max(0, old.start - _LEAD) : old.start]
        is_in_place = new.content.endswith(lead, 0, link.start)
        if is_same and (is_in_place or not is_rarer(before[old.start : old.end])):
            yield link


def _moved_blocks(before: str, new: Document, moves: _Moves) -> Iterator[Block]:
    """Blocks are whole lines. Where a step has joined two, the first takes the line."""
    text, reached = new.content, 0
    for block in new.blocks:
        start, end = max(reached, moves.start(block.start)), moves.end(block.end)
        if (body := text[start:end]).strip():
            start += len(body) - len(body.lstrip("\n"))
            end -= len(body) - len(body.rstrip("\n"))
            start = max(reached, text.rfind("\n", 0, start) + 1)
            reached = line_end if (line_end := text.find("\n", end)) >= 0 else len(text)
            moved = structs.replace(block, start=start, end=reached)
            is_same = text[start:reached] == before[block.start : block.end]
            # An anchor often spells out the words that a step has taken from its heading.
            yield moved if is_same else structs.replace(moved, cells=(), anchor="")
