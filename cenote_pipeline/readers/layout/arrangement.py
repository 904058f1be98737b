"""From loose pieces of text and the rules among them to lines and tables in reading order."""

from collections.abc import Iterable, Sequence

from cenote_pipeline.readers.layout.columns import in_columns
from cenote_pipeline.readers.layout.page import Box, Line, Part, Table, around
from cenote_pipeline.readers.layout.rows import as_line, in_bands, in_rows
from cenote_pipeline.readers.layout.tables.aligned import find_aligned, find_between_rules
from cenote_pipeline.readers.layout.tables.cells import gaps_in
from cenote_pipeline.readers.layout.tables.fields import find_fields
from cenote_pipeline.readers.layout.tables.figures import find_figure_tables
from cenote_pipeline.readers.layout.tables.grids import find_grids
from cenote_pipeline.readers.layout.tables.wrapped import find_wrapped


def arrange(
    pieces: list[Line], rules: Sequence[Box], shade_edges: Sequence[Box], page_height: float
) -> list[Part]:
    """Every piece ends up in one line or one table. The surest signs of a table are tried first."""
    tables, pieces = sure_tables(_without_initials(pieces), rules, shade_edges)
    # What is left of most pages is one column of prose, in which no other finder would see a row.
    if has_gaps := any(len(band) > 1 and gaps_in(band) for band in in_bands(pieces)):
        pieces = _take(_tables_of_words(pieces, rules, shade_edges), pieces, tables)
        pieces = _take(find_fields(pieces), pieces, tables)
    columns = in_columns([*pieces, *tables], page_height)
    return [part for column in columns for part in _read_down(column, has_gaps)]


def sure_tables(
    pieces: list[Line], rules: Sequence[Box], shade_edges: Sequence[Box]
) -> tuple[list[Table], list[Line]]:
    """The tables that a grid or their figures show, and the pieces that are left."""
    tables: list[Table] = []
    grids = list(find_grids(pieces, rules, shade_edges))
    pieces = _take((grid for grid, is_whole in grids if is_whole), pieces, tables)
    pieces = _take(find_figure_tables(pieces, [*rules, *shade_edges]), pieces, tables)
    return tables, _take((grid for grid, is_whole in grids if not is_whole), pieces, tables)


def _tables_of_words(
    pieces: list[Line], rules: Sequence[Box], shade_edges: Sequence[Box]
) -> list[Table]:
    """The fullest first: rules and stripes often show only a part of their table."""
    found = list(find_between_rules(pieces, rules))
    if shade_edges:
        shaded = find_grids(pieces, [*rules, *shade_edges])
        found += [grid for grid, _ in shaded if len(grid.rows) > 2]
        found += find_between_rules(pieces, shade_edges)
    wrapped = list(find_wrapped(pieces, [*rules, *shade_edges]))
    fuller = [table for table in wrapped if all(_is_fuller(table, other) for other in found)]
    return [*fuller, *found, *wrapped]


def _is_fuller(table: Table, other: Table) -> bool:
    if table.pieces.isdisjoint(other.pieces):
        return True
    has_more = table.pieces > other.pieces or len(table.columns) > len(other.columns)
    return has_more and table.pieces >= other.pieces and len(table.columns) >= len(other.columns)


def _without_initials(pieces: list[Line]) -> list[Line]:
    """A large initial, which stands beside several lines, joins the first of them."""
    for initial in [piece for piece in pieces if len(piece.text) == 1 and piece.text.isupper()]:
        beside = [
            piece
            for piece in pieces
            if piece.size < initial.size / 2
            and initial.top < piece.y < initial.bottom
            and abs(piece.left - initial.right) < 1.5 * piece.size
        ]
        if len(beside) > 1:
            first = min(beside, key=lambda piece: piece.top)
            first.text, first.left = initial.text + first.text, initial.left
            pieces = [piece for piece in pieces if piece is not initial]
    return pieces


def _take(found: Iterable[Table], pieces: list[Line], tables: list[Table]) -> list[Line]:
    """Add to `tables` those that share no piece with another, and give the pieces that are left."""
    free = set(pieces)
    for table in found:
        if table.pieces <= free:
            free -= table.pieces
            tables.append(table)
    return [piece for piece in pieces if piece in free]


def _read_down(parts: list[Part], has_gaps: bool) -> list[Part]:
    column = Box(*around(parts))
    tables = [part for part in parts if isinstance(part, Table)]
    pieces = [part for part in parts if isinstance(part, Line)]
    if has_gaps:
        pieces = _take(find_aligned(pieces), pieces, tables)
    lines = [as_line(row) for row in in_rows(pieces)]
    for line in lines:
        line.column = column
    ordered: list[Part] = [*lines]
    for table in tables:
        ordered.insert(sum(part.top <= table.top for part in ordered), table)
    return ordered
