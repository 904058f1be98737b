"""The boundaries that a document's blocks offer, and the context that a cut in a block needs."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import cached_property
from itertools import pairwise
from operator import attrgetter

from cenote_pipeline.chunking import boundaries
from cenote_pipeline.chunking.boundaries import Finder
from cenote_pipeline.chunking.ranks import INSIDE_A_SENTENCE, Rank
from cenote_pipeline.model import Block, Document

_START, _END = attrgetter("start"), attrgetter("end")
_FENCE = re.compile(r"(`{3,})[^\n`]*\n")
_COLUMN_NAME = re.compile(r"[^|:\n]{1,80}: ")
_CELL_JOINT = " | "
_SHORT_LINE = 100
_CLOSING_MARKS = frozenset(".!?\"'”’)]。！？؟।")


class Layout:
    """A document as the packer sees it."""

    def __init__(self, document: Document) -> None:
        self._text, self._blocks = document.content, document.blocks

    @cached_property
    def ranks(self) -> tuple[Rank, ...]:
        """Every kind of boundary inside a section, best first."""
        joints = self._joints()
        return (
            Rank("section", boundaries.among(joints["section"])),
            Rank("paragraph", boundaries.among(joints["paragraph"]), self._last_sentence),
            Rank("item", boundaries.among(joints["item"])),
            Rank("row", boundaries.among(joints["row"]), firm=True),
            Rank("line", boundaries.among(joints["line"]), self._last_sentence),
            Rank("item", boundaries.among(joints["nested"])),
            Rank("paragraph", boundaries.among(joints["introduced"])),
            Rank("line", self._in_code(boundaries.blank_lines)),
            Rank("line", self._in_code(boundaries.lines)),
            Rank("row", self._cells),
            Rank("sentence", self._sentences, self._last_sentences, reserves=True, firm=True),
            Rank("line", boundaries.unwrapped_lines),
            *INSIDE_A_SENTENCE,
        )

    def reopening(self, offset: int) -> str:
        """What a piece that begins here lacks: its code fence, or its column's name."""
        block, text = self._block_at(offset), self._text
        if block.kind == "code" and (fence := self._fence(block)) and offset >= fence.end():
            return fence[0]
        if block.kind == "table_row":
            joint = text.rfind(_CELL_JOINT, max(block.start, offset - 100_000), offset + 2)
            cell = block.start if joint < 0 else joint + len(_CELL_JOINT)
            if (name := _COLUMN_NAME.match(text, cell, block.end)) and name.end() <= offset:
                return name[0]
        return ""

    def closing(self, offset: int) -> str:
        """The fence that a piece that ends here leaves open."""
        block = self._block_at(offset - 1)
        if block.kind == "code" and offset < block.end and (fence := self._fence(block)):
            return f"\n{fence[1]}"
        return ""

    def _joints(self) -> defaultdict[str, list[int]]:
        """The start of each block, by how loosely it hangs on the one before."""
        text, joints = self._text, defaultdict(list)
        for before, block in pairwise(self._blocks):
            kind, start = block.kind, block.start
            if before.kind == "heading":
                continue
            if kind == "heading":
                joint = "section"
            elif before.kind == "paragraph" and self._introduces(before):
                joint = "introduced"
            elif kind == before.kind == "table_row":
                joint = "row"
            elif text[start] in " \t" and (kind != "paragraph" or start - before.end > 1):
                joint = "nested"
            elif kind == before.kind == "list_item":
                joint = "item"
            else:
                joint = "paragraph" if start - before.end > 1 else "line"
            joints[joint].append(start)
        return joints

    def _introduces(self, block: Block) -> bool:
        """Whether a paragraph leads into what follows, as a label or a line with a colon does."""
        last = self._text[block.end - 1]
        return last in ":：" or (
            block.end - block.start < _SHORT_LINE and last not in _CLOSING_MARKS
        )

    def _in_code(self, find: Finder) -> Finder:
        def find_in_code(text: str, start: int, end: int) -> list[int]:
            offsets: list[int] = []
            for block in self._between(start, end):
                if block.kind == "code":
                    fence = self._fence(block)
                    first = fence.end() if fence else block.start
                    last = block.end - len(fence[1]) if fence else block.end
                    offsets += find(text, max(start, first), min(end, last))
            return offsets

        return find_in_code

    def _cells(self, text: str, start: int, end: int) -> list[int]:
        offsets: list[int] = []
        for block in self._between(start, end):
            if block.kind == "table_row":
                offsets += boundaries.cells(text, max(start, block.start), min(end, block.end))
        return offsets

    def _sentences(self, text: str, start: int, end: int) -> list[int]:
        offsets: list[int] = []
        for block in self._between(start, end):
            if block.kind == "heading" and block.end - block.start < _SHORT_LINE:
                continue
            if block.kind != "code":
                offsets += boundaries.sentences(text, max(start, block.start), min(end, block.end))
            if block.end < end:
                offsets.append(block.end)
        return offsets

    def _last_sentence(self, text: str, start: int, end: int) -> list[int]:
        """A paragraph's opening often refers to the sentence before it, but seldom further."""
        if self._block_at(end - 1).kind != "paragraph" or text[end - 1] not in _CLOSING_MARKS:
            return []
        return self._last_sentences(text, start, end)[-1:]

    def _last_sentences(self, text: str, start: int, end: int) -> list[int]:
        """Where the sentences begin of the block that the text before `end` is in."""
        block = self._block_at(end - 1)
        if block.kind in ("code", "heading"):
            return []
        inner = boundaries.sentences(text, max(start, block.start), end)
        return [block.start, *inner] if block.start > start else [*inner]

    def _fence(self, block: Block) -> re.Match[str] | None:
        return _FENCE.match(self._text, block.start, block.end)

    def _block_at(self, offset: int) -> Block:
        return self._blocks[max(0, bisect_right(self._blocks, offset, key=_START) - 1)]

    def _between(self, start: int, end: int) -> tuple[Block, ...]:
        blocks = self._blocks
        return blocks[bisect_right(blocks, start, key=_END) : bisect_left(blocks, end, key=_START)]
