"""LaTeX's tables: cells between `&`, rows between `\\\\`."""

from collections.abc import Callable

from cenote_pipeline.document import flow
from cenote_pipeline.document.flow import Box, Item, Table
from cenote_pipeline.readers.office.markup import integer
from cenote_pipeline.readers.text.latex.syntax import Command, Group, Node, Stream

TABLES = ("tabular", "tabular*", "tabularx", "tabulary", "longtable")
_WIDEST = 100  # columns in one cell
_Convert = Callable[[list[Node]], list[Item]]


def table_of(stream: Stream, convert: _Convert) -> Table:
    """A `\\midrule` ends the header. Plain rules say nothing, since many tables have one a row."""
    table, cells, first_head = Table([]), [list[Node]()], None
    covered: dict[int, int] = {}
    stream.append(Command("\\"))
    while stream:
        match node := stream.popleft():
            case Command("&"):
                cells.append([])
            case Command("\\" | "tabularnewline"):
                stream.option()
                row = [_cell(Stream(cell), convert) for cell in cells]
                if len(row) > 1 or flow.flatten(row[0].items):
                    table.rows.append(_without_covered(row, covered))
                cells = [[]]
            case Command("midrule"):
                table.header_rows = table.header_rows or len(table.rows)
            case Command("cmidrule"):
                while stream and not isinstance(stream.popleft(), Group):
                    pass
            case Command("endfirsthead"):
                first_head = len(table.rows)
            case Command("endhead" | "endfoot") if first_head is not None:
                del table.rows[first_head:]  # What a long table repeats on each page.
            case _:
                cells[-1].append(node)
    return table


def _cell(stream: Stream, convert: _Convert) -> Box:
    box, nodes = Box(), list[Node]()
    while stream:
        match node := stream.popleft():
            case Command("multicolumn" | "multirow" as name):
                stream.option()
                count = max(integer(flow.flatten(convert(stream.argument())), 1), 1)
                stream.skip("[{[")
                stream.extendleft(reversed(stream.argument()))
                if name == "multirow":
                    box.rows = count
                else:
                    box.columns = min(count, _WIDEST)
            case _:
                nodes.append(node)
    box.items = convert(nodes)
    return box


def _without_covered(row: list[Box], covered: dict[int, int]) -> list[Box]:
    """Under a cell that spans rows, the source has empty cells. `covered` counts those to come."""
    kept, column = [], 0
    for box in row:
        if covered.get(column, 0) > 0 and not flow.flatten(box.items):
            covered[column] -= 1
        else:
            covered |= dict.fromkeys(range(column, column + box.columns), box.rows - 1)
            kept.append(box)
        column += box.columns
    return kept
