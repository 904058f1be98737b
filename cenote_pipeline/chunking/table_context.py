"""What a chunk that begins inside a table repeats: its title, its unit and its section rows."""

from bisect import bisect_right
from collections.abc import Sequence

from cenote_pipeline.chunking import boundaries
from cenote_pipeline.chunking.headings import heading_of
from cenote_pipeline.chunking.limits import Limits
from cenote_pipeline.document.model import Block
from cenote_pipeline.document.tables.blocks import is_next_row

_LARGEST_SHARE = 4
"""The lines take at most a chunk's size divided by this."""


class TableContext:
    """Goes by the roles of blocks and not by stored text, so what a step redacts stays out."""

    def __init__(self, text: str, blocks: Sequence[Block], limits: Limits) -> None:
        self._text, self._limits = text, limits
        self._starts: list[int] = [0]
        self._above: list[tuple[Block, ...]] = [()]
        self._lines: dict[int, str] = {}
        if any(block.role for block in blocks):
            self._follow(blocks)

    def at(self, offset: int) -> str:
        """The lines that stand before a piece that begins here."""
        index = bisect_right(self._starts, offset) - 1
        if index not in self._lines:
            self._lines[index] = self._fitted(self._above[index])
        return self._lines[index]

    def _follow(self, blocks: Sequence[Block]) -> None:
        captions: tuple[Block, ...] = ()
        sections: tuple[Block, ...] = ()
        before = blocks[0]
        for block in blocks:
            has_ended = before.kind == "table_row" and not is_next_row(before, block)
            if has_ended or block.kind == "heading":
                captions = sections = ()
            sections = sections[: block.level]
            is_in_table = block.kind == "table_row" or block.role
            if (above := captions + sections if is_in_table else ()) != self._above[-1]:
                self._starts.append(block.start)
                self._above.append(above)
            if block.role in ("title", "lead_in", "unit"):
                captions += (block,)
            elif block.role == "section":
                sections += (block,)
            before = block

    def _fitted(self, above: tuple[Block, ...]) -> str:
        """Where all is too long, the longest line goes first: it is mostly a wordy title."""
        lines = [self._line(block) for block in above]
        while lines and self._limits.exceeds("\n".join(lines), self._limits.size // _LARGEST_SHARE):
            lines.remove(max(lines, key=len))
        return "".join(f"{line}\n" for line in lines)

    def _line(self, block: Block) -> str:
        """Of a paragraph that leads into a table, only the last sentence."""
        start, end = block.start, block.end
        if block.role == "lead_in":
            start = max([start, *boundaries.sentences(self._text, start, end)])
        return " ".join(heading_of(self._text, start, end).split())
