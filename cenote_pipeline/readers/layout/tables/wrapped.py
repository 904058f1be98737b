"""Tables without rules whose cells wrap, which would else be read across or column by column."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from cenote_pipeline.readers.layout.page import Box, Line, Table, around
from cenote_pipeline.readers.layout.rows import in_bands, in_rows
from cenote_pipeline.readers.layout.tables.cells import (
    MARKER,
    WORD,
    Row,
    cell_text,
    cuts_prose,
    gaps_in,
    has_marked_head,
    in_cells,
    make_table,
    merges_figures,
)

_FEWEST_ROWS = 3
_WIDEST_ROW_GAP = 2.5  # in ems


def find_wrapped(pieces: Sequence[Line]) -> Iterator[Table]:
    """Runs of rows that are set apart by space, and whose cells all start at the same places."""
    for run in _runs(pieces):
        if len(run) >= _FEWEST_ROWS and _is_table(run):
            is_headed = has_marked_head(run) or max(_heights(run[0])) == 1
            yield make_table(run, None if is_headed else 0)


def _runs(pieces: Sequence[Line]) -> Iterator[list[Row]]:
    run: list[Row] = []
    for slab, space in _slabs(pieces):
        row = in_cells(slab, gaps) if (gaps := gaps_in(slab, 0.8)) else []
        if run and (space > _WIDEST_ROW_GAP or not _line_up(run[-1], row)):
            yield run
            run = []
        if row:
            run.append(row)
    yield run


def _slabs(pieces: Sequence[Line]) -> Iterator[tuple[list[Line], float]]:
    """The text between the spaces that cross the whole page, each with the space above it."""
    bands = in_bands(pieces)
    spaces = [(b[0].top - a[0].bottom) / b[0].size for a, b in pairwise(bands)]
    if not spaces:
        return
    leading = max(0, sorted(spaces)[len(spaces) // 5])
    starts = [0, *(i for i, space in enumerate(spaces, 1) if space > leading + 0.25), len(bands)]
    for start, end in pairwise(starts):
        slab = [piece for band in bands[start:end] for piece in band]
        yield slab, spaces[start - 1] if start else 0


def _line_up(above: Row, below: Row) -> bool:
    return len(above) == len(below) and all(
        abs(around(a)[0] - around(b)[0]) < 2 for a, b in zip(above, below, strict=True)
    )


def _heights(row: Row) -> list[int]:
    return [len(in_rows(cell)) for cell in row]


def _is_table(rows: list[Row]) -> bool:
    labels = [cell_text(row[0]) for row in rows]
    if not all(WORD.search(label) and not MARKER.fullmatch(label) for label in labels):
        return False
    heights = [_heights(row) for row in rows]
    # Where one column alone wraps, its lines follow their label and read well as they are.
    if not any(sorted(row)[-2] > 1 for row in heights) or max(map(max, heights)) > 12:
        return False
    if any(piece.mono for row in rows for piece in row[-1]) or merges_figures(rows):
        return False
    # Columns of running text leave no holes before their end, and are equally wide.
    holes = sum(len(set(row)) > 1 for row in heights[:-1])
    widths = [Box(*around(chain(*column))).width for column in zip(*rows, strict=True)]
    return (
        (holes > 1 and has_marked_head(rows)) or min(widths) < max(widths) / 2
    ) and not cuts_prose(rows)
