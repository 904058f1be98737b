"""The order that a tagged PDF states, where it agrees with the page.

Many programs write careless tags, so they decide only what the places of the words leave open:
which paragraphs belong together where several stand side by side.
"""

import ctypes
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, pairwise
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from cenote_pipeline.readers.layout.page import Box, Line, Part, around
from cenote_pipeline.readers.layout.rows import as_line, in_rows
from cenote_pipeline.readers.pdf import calls

_WITHIN_A_LINE = frozenset(
    [
        "Span",
        "Link",
        "Em",
        "Strong",
        "Sub",
        "Code",
        "Quote",
        "Reference",
        "Annot",
        "NonStruct",
        "Lbl",
        "LBody",
        "StyleSpan",
        "Ruby",
    ]
)
_CONTAINERS = frozenset({"Document", "Part", "Art", "Sect", "Div"})
_MOSTLY = 0.8  # of the characters
_DEEPEST_TAG = 40
_SHORTEST_LINE, _SHORTEST_PARAGRAPH = 15, 50  # characters
_NARROWEST_GUTTER, _WIDEST_LEADING = 0.6, 1.5  # ems


def in_tagged_order(
    source: pdfium.PdfPage, parts: list[Part], run_of: Mapping[Line, int]
) -> list[Part]:
    """The parts as they are, unless they break up or swap the paragraphs that the tags name."""
    if not _has_text_side_by_side(list(run_of)):
        return parts
    rank_of_id, in_cells = _ranks(source)
    rank_of = {
        piece: rank
        for piece, run in run_of.items()
        if (rank := rank_of_id.get(calls.content_id(run))) is not None
    }
    blocks: defaultdict[int, list[Line]] = defaultdict(list)
    for piece, rank in rank_of.items():
        blocks[rank].append(piece)
    members = {part: _members(part, run_of) for part in parts}
    paragraphs = {
        r: lines
        for r in sorted(blocks)
        if r not in in_cells and (lines := _as_paragraph(blocks[r]))
    }
    for table in (members[part] for part in parts if not isinstance(part, Line)):
        # Only what is mostly whole paragraphs is taken apart. Some programs tag no table as one.
        prose = [piece for piece in table if len(paragraphs.get(rank_of.get(piece, -1), ())) > 2]
        if _length(prose) < _MOSTLY * _length(table):
            for piece in table:
                paragraphs.pop(rank_of.get(piece, -1), None)
    seen = [rank_of[x] for part in parts for x in members[part] if rank_of.get(x) in paragraphs]
    if seen == sorted(seen) or not _agrees(list(paragraphs.values())):
        return parts
    return _reordered(members, rank_of, paragraphs)


def _has_text_side_by_side(pieces: list[Line]) -> bool:
    long = sorted((p for p in pieces if len(p.text) >= _SHORTEST_LINE), key=lambda p: p.top)
    return any(
        b.top < a.bottom and max(b.left - a.right, a.left - b.right) > _NARROWEST_GUTTER * a.size
        for a, b in pairwise(long)
    )


def _ranks(source: pdfium.PdfPage) -> tuple[dict[int, int], set[int]]:
    """For each piece of marked content, its paragraph's place in the order; and those in tables."""
    ranks, found = count(), list[tuple[int, int, bool]]()
    if tree := raw.FPDF_StructTree_GetForPage(source):
        for index in range(raw.FPDF_StructTree_CountChildren(tree)):
            if element := raw.FPDF_StructTree_GetChildAtIndex(tree, index):
                found += _contents(element, next(ranks), ranks, ())
        raw.FPDF_StructTree_Close(tree)
    return {content: rank for content, rank, _ in found}, {r for _, r, is_cell in found if is_cell}


def _contents(
    element: Any, rank: int, ranks: Iterator[int], path: tuple[str, ...]
) -> Iterator[tuple[int, int, bool]]:
    children = raw.FPDF_StructElement_CountChildren(element) if len(path) < _DEEPEST_TAG else 0
    for index in range(children):
        if child := raw.FPDF_StructElement_GetChildAtIndex(element, index):
            name = _name(child)
            is_inline = name in _WITHIN_A_LINE and path and path[-1] not in _CONTAINERS
            yield from _contents(child, rank if is_inline else next(ranks), ranks, (*path, name))
        elif (content := raw.FPDF_StructElement_GetChildMarkedContentID(element, index)) >= 0:
            yield content, rank, "Table" in path


def _length(pieces: list[Line]) -> int:
    return sum(len(piece.text) for piece in pieces)


def _name(element: Any) -> str:
    buffer = ctypes.create_string_buffer(64)
    raw.FPDF_StructElement_GetType(element, buffer, len(buffer))
    return buffer.raw.decode("utf-16-le", "ignore").rstrip("\0")


def _members(part: Part, pieces: Mapping[Line, int]) -> list[Line]:
    """The pieces that a line or a table was made of."""
    if not isinstance(part, Line):
        return sorted(part.pieces, key=lambda piece: (piece.top, piece.left))
    if part in pieces:
        return [part]
    return sorted(filter(part.holds, pieces), key=lambda piece: piece.left)


def _as_paragraph(pieces: list[Line]) -> list[Line]:
    """Its lines, if it has several, and each follows right under the one before."""
    if _length(pieces) < _SHORTEST_PARAGRAPH:
        return []
    lines = [as_line(row) for row in in_rows(pieces)]
    is_whole = not any(line.tabbed for line in lines) and all(
        b.top - a.bottom < _WIDEST_LEADING * b.size and b.left < a.right and a.left < b.right
        for a, b in pairwise(lines)
    )
    return lines if len(lines) > 1 and is_whole else []


def _agrees(paragraphs: Sequence[list[Line]]) -> bool:
    """Whether no paragraph is said to come after one that stands below it in its column."""
    boxes = [Box(*around(lines)) for lines in paragraphs]
    return not any(
        later.bottom <= box.top and abs(later.left - box.left) < box.width / 4
        for index, box in enumerate(boxes)
        for later in boxes[index + 1 :]
    )


def _reordered(
    members: Mapping[Part, list[Line]],
    rank_of: Mapping[Line, int],
    paragraphs: Mapping[int, list[Line]],
) -> list[Part]:
    """What has no tag, such as a page's footer, stays behind what came before it."""
    ranked: list[tuple[int, Part]] = []
    for rank, lines in paragraphs.items():
        lines[0].opens = True
        for line in lines:
            line.column = None  # Beside a box, a short line is full.
            ranked.append((rank, line))
    latest = -1
    for part, pieces in members.items():
        others = [piece for piece in pieces if rank_of.get(piece) not in paragraphs]
        rests = [part] if len(others) == len(pieces) else [*map(as_line, in_rows(others))]
        latest = max([latest, *(rank_of[piece] for piece in pieces if piece in rank_of)])
        own = min((rank_of[piece] for piece in others if piece in rank_of), default=latest)
        ranked += [(own, rest) for rest in rests]
    return [part for _, part in sorted(ranked, key=lambda pair: pair[0])]
