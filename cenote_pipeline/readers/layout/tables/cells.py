"""What all kinds of table share: telling rows apart, a cell's text, and the header."""

import re
from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise

from cenote_pipeline.readers.layout.page import Box, Line, Table, around
from cenote_pipeline.readers.layout.rows import as_line, in_bands, in_rows
from cenote_pipeline.readers.layout.scripts import is_right_to_left

Row = list[list[Line]]
"""The pieces in each column. A cell that spans is the same list in each of its places."""

Gap = tuple[float, float]

MARKER = re.compile(r"\W|[\[(]?(\d{1,3}(\.\d+)*|[a-zA-Z]|[ivxIVX]+)[.)\]]|\d+(\.\d+)+|o")
WORD = re.compile(r"[^\W\d_]{3}|[\u3040-\ud7af]")
FIGURE = re.compile(r"[-+−–(<>~*$€£¥ ]*\d[\d.,:/ ]*(?:[eE][-+]?\d+)?[%)*$€£ ]*")


def gaps_in(pieces: Sequence[Line], least: float = 0.6) -> list[Gap]:
    """The upright strips between the pieces, from `least` ems wide."""
    ordered = sorted(pieces, key=lambda piece: piece.left)
    gaps, reach = [], ordered[0].right
    for piece in ordered:
        if piece.left - reach >= least * piece.size:
            gaps.append((reach, piece.left))
        reach = max(reach, piece.right)
    return gaps


def in_cells(pieces: Sequence[Line], gaps: list[Gap]) -> Row:
    cells: Row = [[] for _ in range(len(gaps) + 1)]
    middles = [(left + right) / 2 for left, right in gaps]
    for piece in pieces:
        cells[bisect(middles, piece.x)].append(piece)
    return cells


def cell_text(pieces: Sequence[Line]) -> str:
    return "\n".join(as_line(row).text for row in in_rows(pieces))


def split_slabs(slabs: list[Row]) -> list[Row]:
    """The rows in the slabs between rules: some tables rule every row, some only the header."""
    rows = []
    for index, slab in enumerate(slabs):
        inner = split_rows(slab) if index or len(slabs) == 1 else [slab]
        whole = sum(bool(row[0]) and sum(map(bool, row)) > 1 for row in inner)
        has_figures = any(_stack_figures(a, b) for a, b in pairwise(inner))
        is_many = whole > 1 and (has_figures or (len(slabs) <= 2 and whole > 2))
        rows += inner if is_many else [slab]
    return rows


def split_rows(slab: Row) -> list[Row]:
    """Rows from lines of text, where a line may also go on with the cells above it."""
    places = {piece: index for index, cell in reversed(list(enumerate(slab))) for piece in cell}
    bands = in_bands(places)
    gaps = [(around(b)[1] - around(a)[3]) / b[0].size for a, b in pairwise(bands)]
    widths = [Box(*around(cell)).width if cell else 0 for cell in slab]
    rows: list[Row] = []
    for band, gap in zip(bands, [0.0, *gaps], strict=False):
        line: Row = [[piece for piece in band if places[piece] == i] for i in range(len(slab))]
        if rows and _goes_on(rows[-1], line, gap, gaps, widths):
            rows[-1] = [above + below for above, below in zip(rows[-1], line, strict=True)]
        else:
            rows.append(line)
    return rows


def _goes_on(row: Row, line: Row, gap: float, gaps: list[float], widths: list[float]) -> bool:
    if gap > min(gaps) + 0.3 or _stack_figures(row, line):
        return False
    if 3 * sum(other > gap + 0.3 for other in gaps) >= len(gaps) and gap < 0.35:
        return True  # Rows are set apart, and this line is not.
    pairs = [(a, b, width) for a, b, width in zip(row, line, widths, strict=True) if b]
    if len(pairs) > 1 and any(a and _has_room(a, b, width) for a, b, width in pairs):
        return False
    is_mid_phrase = all(b[0].text[0].islower() or b[0].text[0] == "(" for _, b, _ in pairs)
    return not line[0] or (is_mid_phrase and (len(pairs) == 1 or cell_text(row[0])[:1].isupper()))


def _has_room(above: list[Line], below: list[Line], width: float) -> bool:
    """Whether the cell's last line could have taken the next word, or is no phrase that wraps."""
    last, first = as_line(in_rows(above)[-1]), min(below, key=lambda piece: piece.left)
    word = first.width * len(first.text.split()[0]) / len(first.text)
    return last.width + word + last.size < width or width < 5 * last.size


def _stack_figures(above: Row, below: Row) -> bool:
    """A number does not wrap, so one under another is in the next row."""
    return any(
        a and b and FIGURE.fullmatch(a[-1].text) and FIGURE.fullmatch(b[0].text)
        for a, b in zip(above, below, strict=True)
    )


def make_table(rows: list[Row]) -> Table:
    """The table, with a header of several rows made into one."""
    depth = _header_depth(rows)
    names = [
        " / ".join(dict.fromkeys(cell_text(cell) for cell in column if cell))
        for column in zip(*rows[:depth], strict=True)
    ]
    texts = [names, *(_texts(row, names) for row in rows[depth:])]
    if is_right_to_left("".join(map("".join, texts))):
        texts = [row[::-1] for row in texts]
    pieces = frozenset(piece for row in rows for cell in row for piece in cell)
    return Table(*around(pieces), texts, pieces, has_marked_head(rows))


def _texts(row: Row, names: list[str]) -> list[str]:
    """A short value holds for each column that it spans. A note or a subheading is written once."""
    texts = [cell_text(cell) for cell in row]
    for i in range(len(row) - 1, 0, -1):
        is_single = len(texts[i]) > 40 or row[i] is row[0] or names[i] == names[i - 1]
        if row[i] is row[i - 1] and is_single:
            texts[i] = ""
    return texts


def _header_depth(rows: list[Row]) -> int:
    """A name that spans some columns has their own names under it."""
    depth = 1
    while depth < min(3, len(rows) - 1):
        spanned = [i for i, (a, b) in enumerate(pairwise(rows[depth - 1])) if a and a is b]
        below = rows[depth]
        if not any(below[i] and below[i + 1] and below[i] is not below[i + 1] for i in spanned):
            break
        starts_body = below[0] and below[0] is not rows[depth - 1][0] and 0 not in spanned
        if len(spanned) == len(below) - 1 or (starts_body and (depth > 1 or rows[0][0])):
            break
        depth += 1
    return depth


def has_marked_head(rows: list[Row]) -> bool:
    """Whether the first row is bold, and not all the others are."""
    is_bold = [all(piece.bold for cell in row for piece in cell) for row in rows]
    return is_bold[0] and not all(is_bold)
