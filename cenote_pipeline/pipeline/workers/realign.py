"""Moving a document's offsets after a step has changed its content and nothing else."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate

from msgspec import structs

from cenote_pipeline.model import Document


def realign(old: Document, new: Document) -> Document:
    """`new`, with the blocks, pages and removals that it took over from `old` at their places."""
    if new.content == old.content or new.blocks != old.blocks:
        return new
    move = _mover(old.content, new.content)
    blocks = (structs.replace(b, start=move(b.start), end=move(b.end)) for b in new.blocks)
    return replace(
        new,
        blocks=tuple(block for block in blocks if new.content[block.start : block.end].strip()),
        pages=tuple(structs.replace(page, start=move(page.start)) for page in new.pages),
        removed=tuple(structs.replace(r, offset=move(r.offset)) for r in new.removed),
    )


def _mover(old: str, new: str) -> Callable[[int], int]:
    """Blocks start and end with lines, so it is enough to know what became of each line."""
    before, after = old.split("\n"), new.split("\n")
    old_starts, new_starts = ([0, *accumulate(len(x) + 1 for x in xs)] for xs in (before, after))
    spans: list[tuple[int, int]] = []
    if len(before) == len(after):
        edits = [(0, len(before), 0, len(after))]
    else:
        edits = [edit[1:] for edit in SequenceMatcher(None, before, after).get_opcodes()]
    for first, last, new_first, new_last in edits:
        for line in range(last - first):
            # The last line of an edit takes all that is left of it.
            start = min(new_first + line, new_last)
            end = new_last if line == last - first - 1 else min(start + 1, new_last)
            spans.append((new_starts[start], max(new_starts[start], new_starts[end] - 1)))

    def move(offset: int) -> int:
        line = bisect_right(old_starts, min(offset, len(old))) - 1
        column, (start, end) = offset - old_starts[line], spans[line]
        is_end = 0 < column >= len(before[line])
        return min(end if is_end else min(start + column, end), len(new))

    return move
