"""Text that stands side by side with no gutter to cut along: two addresses, or a note by the text.

Reading across would mix their lines. So what the file draws as one block stays one.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from cenote_pipeline.document.figures import is_figure
from cenote_pipeline.readers.layout.evidence import Evidence, drawn_lines
from cenote_pipeline.readers.layout.page import Box, Line, Part, Table, around
from cenote_pipeline.readers.layout.rows import as_line, in_bands, in_rows

# Distances in ems.
_WIDEST_SPACE = 2.0  # between two lines of a block
_INLINE = 0.6  # Nearer text is part of the line, whenever it is drawn.
_SAME_BASELINE = 0.25
_MOSTLY = 0.75  # of the lines
_LONGEST_LABEL = 20  # characters
_LONGEST_MARK = 4  # characters of a bullet, a tick or an item's number
_NAME = re.compile(r"[^\W\d][^\d:]*:(?: |$)")


@dataclass(slots=True, eq=False)
class _Block(Box):
    """Lines that are drawn one under the other. It may be read across with a `host`."""

    lines: list[list[Line]]
    host: "_Block | None" = None


def read_down(content: list[Part], evidence: Evidence | None) -> list[Part]:
    """The lines and tables of one column. Without `evidence`, nothing stands side by side."""
    tables = [part for part in content if isinstance(part, Table)]
    pieces = sorted((p for p in content if isinstance(p, Line)), key=lambda piece: piece.rank)
    column, rows = Box(*around(content)), in_rows(pieces)
    if evidence is None or (not tables and pieces == [piece for row in rows for piece in row]):
        return [*_lines(rows, column)]
    parts: list[Part] = []
    units: list[_Block | Table] = [*_separate_blocks(pieces, rows, evidence), *tables]
    for band in in_bands(units):
        if len(band) > 1:
            band.sort(key=lambda unit: min(piece.rank for piece in _pieces(unit)))
        for unit in band:
            if isinstance(unit, Table):
                parts.append(unit)
                continue
            own = in_rows(_pieces(unit))
            if is_mixed := not evidence.keeps_sentences(own):
                own = [sorted(line, key=lambda piece: piece.left) for line in unit.lines]
            # The lines of prose are full where their block ends; those of an address never are.
            is_beside = any(_are_beside(unit, other) for other in band)
            is_beside &= not evidence.sentences.keys().isdisjoint(_pieces(unit))
            parts += _lines(own, Box(*around([unit])) if is_beside else column, is_mixed)
    return parts


def _separate_blocks(
    pieces: list[Line], rows: list[list[Line]], evidence: Evidence
) -> list[_Block]:
    """The blocks, each with the values and marks that were drawn apart and belong to its lines."""
    blocks = _blocks(pieces)
    block_of = {piece: block for block in blocks for line in block.lines for piece in line}
    line_of = {piece: line for block in blocks for line in block.lines for piece in line}
    meetings: dict[tuple[_Block, _Block], list[tuple[Line, Line]]] = {}
    for a, b in (pair for row in rows for pair in pairwise(row)):
        if block_of[a] is not block_of[b]:
            meetings.setdefault((block_of[a], block_of[b]), []).append((a, b))
    later_lines = set(evidence.sentences.values())
    for (left, right), pairs in meetings.items():
        is_inline = any(b.left - a.right < _INLINE * a.size for a, b in pairs)
        is_inline &= len(pairs) == 1 or all(_is_field(a, b) for a, b in pairs)
        cuts = any(a in evidence.sentences or b in later_lines for a, b in pairs)
        cuts |= all(_are_two_fields(line_of[a], line_of[b]) for a, b in pairs)
        if is_inline or (not cuts and _are_paired(left, right, pairs)):
            first, second = _host(left), _host(right)
            if first is not second:
                second.host = first
    for block in blocks:
        if block.host:
            host = _host(block)
            host.lines += block.lines
            host.left, host.top, host.right, host.bottom = around([host, block])
    hosts = [block for block in blocks if not block.host]
    for host in hosts:
        host.lines.sort(key=lambda line: line[0].rank)
    return hosts


def _host(block: _Block) -> _Block:
    while block.host:
        block.host = block.host.host or block.host
        block = block.host
    return block


def _blocks(pieces: Sequence[Line]) -> list[_Block]:
    blocks: list[_Block] = []
    above = Box(0, 0, 0, 0)
    for line in drawn_lines(pieces):
        box = line[0] if len(line) == 1 else Box(*around(line))
        is_under = box.y > above.y and box.top - above.bottom < _WIDEST_SPACE * line[0].size
        if blocks and is_under and box.left < blocks[-1].right and blocks[-1].left < box.right:
            block = blocks[-1]
            block.lines.append(line)
            block.left, block.right = min(block.left, box.left), max(block.right, box.right)
            block.bottom = box.bottom
        else:
            blocks.append(_Block(box.left, box.top, box.right, box.bottom, [line]))
        above = box
    return blocks


def _are_paired(left: _Block, right: _Block, pairs: list[tuple[Line, Line]]) -> bool:
    """Whether one has names and the other their values, as when a form is filled in later."""
    fewer = min(len(left.lines), len(right.lines))
    level = [(a, b) for a, b in pairs if abs(a.bottom - b.bottom) < _SAME_BASELINE * a.size]
    fields = max(sum(_is_field(*pair) for pair in pairs), sum(_is_label(*pair) for pair in level))
    unlike = sum((a.bold, a.color, a.mono) != (b.bold, b.color, b.mono) for a, b in level)
    return fewer == 1 or fields >= _MOSTLY * len(pairs) or unlike >= _MOSTLY * fewer


def _are_two_fields(left: list[Line], right: list[Line]) -> bool:
    """Whether the right line opens with a name of its own, and so is no value of the left."""
    name, colon, value = "".join(piece.text for piece in left).partition(":")
    has_own_colon = any(piece.text[0] == ":" for piece in right[1:2])
    return bool(name and colon and (has_own_colon or (value and _NAME.match(right[0].text))))


def _is_field(name: Line, value: Line) -> bool:
    is_marked = min(len(name.text), len(value.text)) <= _LONGEST_MARK
    is_named = name.text.endswith(":") > value.text.endswith(":")
    return is_marked or is_named or value.plain or is_figure(value.text)


def _is_label(name: Line, value: Line) -> bool:
    return len(name.text) <= _LONGEST_LABEL and value.left - name.right < _WIDEST_SPACE * name.size


def _pieces(unit: Table | _Block) -> list[Line]:
    return list(unit.pieces) if isinstance(unit, Table) else [p for x in unit.lines for p in x]


def _are_beside(a: Box, b: Box) -> bool:
    return a.right < b.left or b.right < a.left


def _lines(rows: list[list[Line]], column: Box, in_doubt: bool = False) -> list[Line]:
    lines = [as_line(row) for row in rows]
    for line in lines:
        line.column = column
        line.in_doubt |= in_doubt
    return lines
