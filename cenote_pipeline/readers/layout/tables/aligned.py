"""Tables without rules between their columns: the white space between them shows them."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from statistics import median

from cenote_pipeline.document.figures import is_figure
from cenote_pipeline.readers.layout.page import Box, Line, Table, around
from cenote_pipeline.readers.layout.rows import in_bands, in_rows
from cenote_pipeline.readers.layout.scripts import CAPTION, LEADER
from cenote_pipeline.readers.layout.tables.cells import (
    MARKER,
    WORD,
    Gap,
    Row,
    cell_text,
    cuts_prose,
    gaps_in,
    has_marked_head,
    in_cells,
    is_list,
    make_table,
    merges_figures,
    split_rows,
    split_slabs,
)


def find_between_rules(pieces: Sequence[Line], rules: Sequence[Box]) -> Iterator[Table]:
    """Tables that have rules of one length over, under and perhaps between their rows."""
    for stack in _stacks(rules):
        run: list[list[Line]] = []
        near = [piece for piece in pieces if stack[0].left <= piece.x <= stack[0].right]
        levels = [rule.y for rule in stack]
        slabs: list[list[Line]] = [[] for _ in range(len(stack) + 1)]
        for piece in near:
            slabs[bisect(levels, piece.y)].append(piece)
        for (above, below), slab in zip(pairwise(stack), slabs[1:], strict=False):
            if slab and not _may_be_rows(slab, above, below):
                yield from _ruled_table(run, near)
                run = []
            elif slab:
                run.append(slab)
        yield from _ruled_table(run, near)


def find_aligned(pieces: Sequence[Line]) -> Iterator[Table]:
    """Tables without any rule, among the pieces of one column of the page."""
    bands, start = in_bands(pieces), 0
    while start < len(bands):
        rows, end = _rows_from(bands, start)
        if rows and _is_table(rows, least_rows=3) and not _is_other_shape(rows):
            yield make_table(rows)
            start = end
        else:
            start = max(start + 1, end - 1)


def _rows_from(bands: list[list[Line]], start: int) -> tuple[list[Row], int]:
    """The rows that line up from `start`, and the band after them."""
    if (end := _end_of_run(bands, start)) == start:
        return [], end
    run = list(chain(*bands[start:end]))
    gaps = gaps_in(run)
    # A spreadsheet sets names to the left and figures to the right, so the two need not line up.
    if start + 3 <= (body_end := _end_of_run(bands, start + 1)) and end > start + 1:
        body = list(chain(*bands[start + 1 : body_end]))
        inner, names = gaps_in(body), gaps_in(bands[start])
        if len(inner) == len(names) and (len(gaps) != len(inner) or body_end > end):
            return [in_cells(bands[start], names), *split_rows(in_cells(body, inner))], body_end
    return split_rows(in_cells(run, gaps)) if end - start >= 3 else [], end


def _stacks(rules: Sequence[Box]) -> list[list[Box]]:
    stacks: dict[tuple[int, int], list[Box]] = {}
    for rule in sorted(rules, key=lambda rule: rule.top):
        if rule.width > 60:
            left, right = round(rule.left / 3), round(rule.right / 3)
            alike = ((left + a, right + b) for a in (0, -1, 1) for b in (0, -1, 1))
            stacks.setdefault(next((k for k in alike if k in stacks), (left, right)), []).append(
                rule
            )
    return sorted((s for s in stacks.values() if len(s) > 1), key=lambda s: -s[0].width)


def _usual_gaps(pieces: list[Line]) -> list[Gap]:
    """The gaps, even if one row in five runs across them all."""
    rows = in_rows(pieces)
    parted = [row for row in rows if gaps_in(row)]
    is_usual = len(parted) >= 0.8 * len(rows)
    return gaps_in(pieces) or (gaps_in([p for row in parted for p in row]) if is_usual else [])


def _may_be_rows(slab: list[Line], above: Box, below: Box) -> bool:
    left, top, right, bottom = around(slab)
    if left < above.left - 5 or right > above.right + 5 or CAPTION.match(slab[0].text):
        return False
    if min(top - above.y, below.y - bottom) > 2.5 * slab[0].size:
        return False
    if not (gaps := _usual_gaps(slab)):
        return len(in_rows(slab)) == 1
    return len(gaps) > 2 or len(in_rows(slab)) < 12 or _is_terse(in_cells(slab, gaps))


def _is_terse(slab: Row) -> bool:
    """Whether some column has short entries, as no column of running text has."""
    return any(median(len(line) for line in cell_text(cell).split("\n")) < 20 for cell in slab)


def _ruled_table(slabs: list[list[Line]], near: list[Line]) -> Iterator[Table]:
    while slabs and not _usual_gaps(slabs[-1]):
        slabs = slabs[:-1]
    while slabs and not _usual_gaps(slabs[0]):
        slabs = slabs[1:]
    if not slabs:
        return
    body = [piece for slab in slabs[1:] or slabs if _usual_gaps(slab) for piece in slab]
    gaps = _usual_gaps([*slabs[0], *body])
    if len(inner := _usual_gaps(body)) > len(gaps) or len(inner) == len(gaps_in(slabs[0])):
        gaps = inner
    if not gaps:
        return
    slabs = [*_header_over(slabs[0], near, gaps), *slabs]
    if under := _rows_under(slabs[-1], near, gaps):
        slabs.append(under)
    cells = [in_cells(slab, gaps) for slab in slabs]
    rows = (
        [*_header_rows(slabs[0], gaps), *split_slabs(cells)[1:]]
        if cells[1:]
        else split_rows(cells[0])
    )
    if _is_table(rows, least_rows=2) and (len(slabs) > 1 or not _is_other_shape(rows)):
        yield make_table(rows)


def _header_over(first: list[Line], near: list[Line], gaps: list[Gap]) -> list[list[Line]]:
    """The header, where it has a rule under it but none over it."""
    top = around(first)[1]
    bands = in_bands(piece for piece in near if top - 6 * piece.size < piece.y < top)
    header: list[Line] = []
    for band in reversed(bands):
        distance = around(header or first)[1] - around(band)[3]
        if distance > (0.4 if header else 2.2) * band[0].size or _crosses(band, gaps):
            break
        header += band
    return [header] if header and len(gaps_in(header)) >= max(1, len(gaps) - 1) else []


def _rows_under(last: list[Line], near: list[Line], gaps: list[Gap]) -> list[Line]:
    """The rows that follow the last rule, where a table has none at its foot."""
    bottom = around(last)[3]
    rows: list[Line] = []
    for band in in_bands(piece for piece in near if piece.top > bottom):
        is_near = band[0].top - bottom < 1.8 * band[0].size
        is_row = sum(map(bool, in_cells(band, gaps))) > max(1, len(gaps) / 2)
        if not is_near or not is_row or _crosses(band, gaps):
            break
        rows += band
        bottom = around(band)[3]
    return rows


def _header_rows(header: list[Line], gaps: list[Gap]) -> list[Row]:
    """One row; or two, where a name stands over several columns."""
    if len(own := gaps_in(header)) == len(gaps):
        return [in_cells(header, own)]
    upper, *lower = in_rows(header)
    if not lower or not _crosses(upper, gaps):
        return [in_cells(header, gaps)]
    spans: Row = [[] for _ in range(len(gaps) + 1)]
    middles = [(left + right) / 2 for left, right in gaps]
    for piece in upper:
        first, last = bisect(middles, piece.left), bisect(middles, piece.right)
        spans[first].append(piece)
        spans[first : last + 1] = [spans[first]] * (last + 1 - first)
    return [spans, in_cells([piece for row in lower for piece in row], gaps)]


def _crosses(pieces: list[Line], gaps: list[Gap]) -> bool:
    return any(p.left < left and p.right > right for p in pieces for left, right in gaps)


def _end_of_run(bands: list[list[Line]], start: int) -> int:
    """How far the bands from `start` keep the gaps between their columns open."""
    run = list(bands[start]) if start < len(bands) else []
    if len(run) < 2 or not (gaps := gaps_in(run, 1.0)):
        return start
    end = start + 1
    for index, band in enumerate(bands[end:], end):
        space = (around(band)[1] - around(bands[index - 1])[3]) / band[0].size
        narrowed = gaps_in([*run, *band])
        if space > 2.2 or len(narrowed) < len(gaps):
            break
        run += band
        gaps = narrowed if index > start + 1 else gaps
        # A lone line at the left may be a heading after the table, so it counts only with a sequel.
        if gaps_in(band) or (around(band)[0] > narrowed[0][0] and space < 0.6 and end == index):
            end = index + 1
        elif index - end > 1:
            break
    return end


def _is_table(rows: list[Row], least_rows: int) -> bool:
    if not any(WORD.search(piece.text) for row in rows for cell in row for piece in cell):
        return False
    if merges_figures(rows) or cuts_prose(rows) or is_list(rows):
        return False
    whole = sum(sum(map(bool, row)) > 1 for row in rows)
    filled = sum(bool(cell) for row in rows for cell in row)
    return whole >= max(least_rows, 0.6 * len(rows)) and filled >= 0.55 * len(rows) * len(rows[0])


def _is_other_shape(rows: list[Row]) -> bool:
    """Lists, contents, code and formulas line up too, and so do the words of justified text."""
    texts = [[cell_text(cell) for cell in row] for row in rows]
    if any(LEADER.search(text) for row in texts for text in row):
        return True
    body = [piece for row in rows[1:] for cell in row for piece in cell]
    if sum(piece.mono for piece in body) > 0.8 * len(body) and not has_marked_head(rows):
        return True
    if all(MARKER.fullmatch(row[0].split("\n")[0]) for row in texts if row[0]):
        return True
    names = [text for text in texts[0] if text]
    if not all(is_figure(name) or re.search(r"[^\W\d_]{2}|^[#%A-Z]$", name) for name in names):
        return True
    if any("=" in name for name in names) or all(map(is_figure, names)):
        return True
    if len(rows[0]) > 2:
        return False
    # Two columns are as often labels with their values. They are a table under a clear header.
    has_figures = all(is_figure(row[1]) for row in texts[1:])
    return not has_marked_head(rows) and not (has_figures and not re.search(r"\d", texts[0][1]))
