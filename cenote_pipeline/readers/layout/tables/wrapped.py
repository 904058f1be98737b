"""Tables of words whose cells wrap, which would else be read across or column by column.

The first line shows where the columns start. A row begins where a cell begins anew, and there
no other cell may be in mid-sentence. That tells a table from columns of prose.
"""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from cenote_pipeline.readers.layout.page import Box, Line, Table, around
from cenote_pipeline.readers.layout.rows import as_line, in_rows
from cenote_pipeline.readers.layout.scripts import LEADER, SENTENCE_END
from cenote_pipeline.readers.layout.tables.cells import (
    MARKER,
    WORD,
    Row,
    cell_text,
    gaps_in,
    has_marked_head,
    make_table,
    merges_figures,
)
from cenote_pipeline.readers.layout.tables.places import Rules

_NARROWEST_GAP = 0.8  # in ems, between two cells of the first line
_WIDEST_ROW_SPACE = 2.5  # in ems
_CLEARLY_WIDER = 0.2  # in ems: less is rounding
_USUAL_LEADING = 0.5  # in ems, between the lines of a cell
_ROUNDING = 2  # in points
_NARROWER, _UNEQUAL = 0.5, 0.8  # the narrowest of two, or of more columns, over the widest
_FEWEST_ROWS, _MOST_LINES = 3, 12


def find_wrapped(pieces: Sequence[Line], rules: Sequence[Box]) -> Iterator[Table]:
    """Runs of rows whose cells all start at the same places."""
    lines, levels, start = in_rows(pieces), Rules(rules), 0
    while start < len(lines) - 2:
        run = _run_from(lines, start) if len(lines[start]) > 1 else []
        rows = _in_rows(run, levels) if len(run) >= _FEWEST_ROWS else []
        while rows and sum(map(bool, rows[-1])) < 2:
            rows.pop()
        if len(rows) >= _FEWEST_ROWS and _is_table(rows):
            is_headed = has_marked_head(rows) or max(_heights(rows[0])) == 1
            yield make_table(rows, None if is_headed else 0)
            start += len(run)
        else:
            start += max(1, len(run) - 1)


def _run_from(lines: list[list[Line]], start: int) -> list[Row]:
    """The lines, each in cells, for as long as they keep to the columns of the first."""
    first = lines[start]
    if first[0].mono and first[-1].mono:
        return []
    starts = [first[0].left, *(right for _, right in gaps_in(first, _NARROWEST_GAP))]
    borders = [x - _ROUNDING for x in starts[1:]]
    run: list[Row] = []
    for index in range(start, len(lines) if borders else 0):
        line = lines[index]
        if run and line[0].top - lines[index - 1][0].bottom > _WIDEST_ROW_SPACE * line[0].size:
            break
        cells: Row = [[] for _ in starts]
        for piece in line:
            cells[bisect(borders, piece.left)].append(piece)
        ends = [*starts[1:], float("inf")]
        for cell, x, end in zip(cells, starts, ends, strict=True):
            if cell and (abs(cell[0].left - x) > _ROUNDING or cell[-1].right > end):
                return run
            if len(cell) > 1 and gaps_in(cell, _WIDEST_ROW_SPACE):
                return run
        run.append(cells)
    return run


def _in_rows(run: list[Row], rules: Rules) -> list[Row]:
    lines = [{i: as_line(cell) for i, cell in enumerate(line) if cell} for line in run]
    starts = _row_starts(lines, rules)
    return [
        [list(chain(*cells)) for cells in zip(*run[start:end], strict=True)]
        for start, end in pairwise([*starts, len(run)])
    ]


def _row_starts(lines: list[dict[int, Line]], rules: Rules) -> list[int]:
    """The lines that begin rows. None at all if a sentence runs from one row into the next."""
    columns = [[line[i] for line in lines if i in line] for i in lines[0]]
    ends = [max(line.right for line in column) for column in columns]
    widest = _CLEARLY_WIDER + _leading(columns)
    are_apart = [True] + [
        all(_space(a, b) > widest for a in above.values() for b in below.values())
        for above, below in pairwise(lines)
    ]
    is_spaced = sum(are_apart) > 2  # Then a short line ends no row.
    stopped = {i for i, own in enumerate(columns) if sum(t.text.endswith(".") for t in own) > 1}
    starts: list[int] = []
    last: dict[int, Line] = {}
    for index, (own, is_apart) in enumerate(zip(lines, are_apart, strict=True)):
        stacked = [(last[i], own[i], ends[i]) for i in own if i in last]
        verdicts = [_space(a, b) <= widest and _goes_on(a, b, end) for a, b, end in stacked]
        is_fresh = False in verdicts or (len(verdicts) > 1 and not any(verdicts) and 0 in own)
        is_fresh |= any(a.bold != b.bold for a, b, _ in stacked)
        # In a column of sentences, a full line without a stop goes on, also with a capital.
        is_fresh &= not any(
            i in stopped and _is_open(last[i], own[i], ends[i]) for i in own if i in last
        )
        is_apart |= any(rules.part([a], b) for a, b, _ in stacked)
        if is_apart or (is_fresh and not is_spaced):
            # Where cells stand at the foot of their row, it began with the tallest.
            began = _latest_capitals(lines, starts[-1], index) if True in verdicts else index
            if began is None or (began < index and is_apart):
                return []
            starts.append(began)
            last = {i: text for line in lines[began:index] for i, text in line.items()}
        last |= own
    return starts


def _leading(columns: list[list[Line]]) -> float:
    """The space between two lines of one cell, in ems."""
    pairs = [pair for column in columns for pair in pairwise(column)]
    spaces = [_space(a, b) for a, b in pairs if b.text[0].islower()] or [_space(*p) for p in pairs]
    return min(*spaces, _USUAL_LEADING)


def _latest_capitals(lines: list[dict[int, Line]], start: int, end: int) -> int | None:
    """A line before `end` whose cells all begin anew, with no label since."""
    for index in range(end - 1, start, -1):
        if 0 in lines[index]:
            break
        if all(text.text[0].isupper() for text in lines[index].values()):
            return index
    return None


def _space(above: Line, below: Line) -> float:
    return (below.top - above.bottom) / below.size


def _goes_on(above: Line, below: Line, end: float) -> bool | None:
    """Whether the lines are of one cell; None if the upper is full and the lower could be new."""
    word = below.width * len(below.text.split()[0]) / len(below.text)
    is_full = above.right + word + above.size > end
    if below.text[0].islower():
        return True if is_full and " " in above.text else None
    return None if is_full else False


def _is_open(above: Line, below: Line, end: float) -> bool:
    is_alike = above.bold == below.bold and not SENTENCE_END.search(above.text)
    return is_alike and _goes_on(above, below, end) is not False


def _heights(row: Row) -> list[int]:
    return [len(in_rows(cell)) for cell in row]


def _is_table(rows: list[Row]) -> bool:
    labels = [cell_text(row[0]) for row in rows if row[0]]
    if not all(WORD.search(label) and not MARKER.fullmatch(label) for label in labels):
        return False
    if (
        len({label[0].islower() for label in labels[1:] + labels[:1] * (not has_marked_head(rows))})
        > 1
    ):
        return False  # A label was cut in two.
    pieces = [piece for row in rows for piece in row[-1]]
    if any(piece.mono or LEADER.search(piece.text) for piece in pieces) or merges_figures(rows):
        return False
    heights = [_heights(row) for row in rows]
    whole = sum(sum(map(bool, row)) > 1 for row in rows)
    if max(map(max, heights)) > _MOST_LINES or whole < max(_FEWEST_ROWS, 0.6 * len(rows)):
        return False
    widths = [Box(*around(chain(*column))).width for column in zip(*rows, strict=True)]
    if has_marked_head(rows) and max(heights[0]) < _FEWEST_ROWS:
        return True
    # Columns of prose are equally wide. Where one column alone wraps, its lines follow their
    # label and read well as they are.
    wraps = any(sorted(row)[-2] > 1 for row in heights) or (
        len(widths) > 2 and max(map(max, heights)) > 1
    )
    return wraps and min(widths) < max(widths) * (_NARROWER if len(widths) == 2 else _UNEQUAL)
