"""What the blocks of a finished document say of its tables."""

import re
from collections.abc import Sequence

from cenote_pipeline.document.model import Block

_TYPED_CELL = re.compile(r"(?:^| \| )([^|:\n]{1,80}: |)")


def is_next_row(before: Block, block: Block) -> bool:
    """Whether both are rows of one table. A blank line stands between two tables."""
    return before.kind == block.kind == "table_row" and block.start - before.end == 1


def first_rows_in_doubt(blocks: Sequence[Block]) -> list[Block]:
    """One for each table that has any."""
    firsts, counted = [], None
    for block in blocks:
        if counted and is_next_row(counted, block):
            counted = block
        elif block.role == "in_doubt":
            firsts.append(counted := block)
    return firsts


def typed_cells(row: str) -> tuple[int, ...]:
    """`Block.cells` for a row that came as text alone: typed, stored long ago, or from a step."""
    return tuple(offset for cell in _TYPED_CELL.finditer(row) for offset in cell.span(1))
