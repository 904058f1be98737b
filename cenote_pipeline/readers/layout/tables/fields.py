"""Fields across a form or an invoice: one line of names, each with its value under it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from cenote_pipeline.readers.layout.page import Line, Table
from cenote_pipeline.readers.layout.rows import in_rows
from cenote_pipeline.readers.layout.tables.cells import gaps_in, in_cells, make_table
from cenote_pipeline.readers.layout.tables.places import are_aligned

_WIDEST_SPACE = 1.2  # in ems, between a name and its value
_NARROWEST_GAP = 1.5  # in ems, between two fields
_LONGEST_FIELD = 40  # in characters


def find_fields(pieces: Sequence[Line]) -> Iterator[Table]:
    """The names are bold or end in a colon. With a second line of values they head columns."""
    rows = in_rows(pieces)
    for index, (names, values) in enumerate(pairwise(rows)):
        if len(names) < 2 or len(names) != len(values):
            continue
        size = values[0].size
        space = values[0].top - names[0].bottom
        below = [piece for row in rows[index + 2 : index + 3] for piece in row]
        is_last = not below or below[0].top - values[0].bottom > space + size / 2
        if is_last and space < _WIDEST_SPACE * size and all(map(_is_field, names, values)):
            gaps = gaps_in([*names, *values], _NARROWEST_GAP)
            if len(gaps) == len(names) - 1:
                yield make_table([in_cells(names, gaps), in_cells(values, gaps)], 1)


def _is_field(name: Line, value: Line) -> bool:
    is_named = name.text.endswith(":") > value.text.endswith(":") or name.bold > value.bold
    is_short = max(len(name.text), len(value.text)) <= _LONGEST_FIELD
    return is_named and is_short and name.size <= value.size + 1 and are_aligned(name, value)
