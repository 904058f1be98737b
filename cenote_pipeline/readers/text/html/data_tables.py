"""Which tables hold data, and which of their rows are the header."""

import re

from selectolax.lexbor import LexborNode

from cenote_pipeline.document.column_names import could_be_names, kind_of

_LONGEST_GUESSED_NAME = 40
_SAMPLE_ROWS = 20


def rows_of(table: LexborNode) -> list[list[LexborNode]]:
    """The cells of a table's own rows, with the footer last wherever it was written."""
    groups = [group for group in table.iter() if group.tag in ("thead", "tbody", "tfoot")]
    groups.sort(key=lambda group: group.tag == "tfoot")
    rows = (row for group in groups for row in group.iter() if row.tag == "tr")
    return [[cell for cell in row.iter() if cell.tag in ("td", "th")] for row in rows]


def is_layout(table: LexborNode, rows: list[list[LexborNode]]) -> bool:
    """Whether the table only places blocks on the page, as in old sites and in e-mails."""
    if table.attributes.get("role") in ("presentation", "none"):
        return True
    if any(cell.tag == "th" for row in rows for cell in row):
        return False
    if all(len(row) < 2 for row in rows):
        return True
    return len(table.css("table, h1, h2, h3, pre")) > 1  # The table itself is the first.


def header_height(rows: list[list[LexborNode]]) -> int:
    """How many rows at the top name the columns."""
    if all(len(row) < 2 for row in rows):
        return 0
    height = 0
    while height < len(rows) and _is_header(rows[height]):
        height += 1
        if height > 1 and len(rows[height - 1]) == 1 and span(rows[height - 1][0], "colspan") > 1:
            return height - 1  # The title of the first group of rows.
    if height == len(rows) > 1:
        return 1
    return height or int(len(rows) > 1 and _looks_like_names(rows))


def is_pairs(row: list[LexborNode]) -> bool:
    """Whether names and their values take turns along the row, as on a form."""
    return bool(row) and [cell.tag for cell in row] == ["th", "td"] * (len(row) // 2)


def span(cell: LexborNode, attribute: str) -> int:
    """A cell's `rowspan` or `colspan`, read as forgivingly as a browser does."""
    digits = re.match(r"\s*([0-9]{1,5})", cell.attrs.get(attribute) or "")
    if digits is None:
        return 1
    return int(digits[1]) or (65_534 if attribute == "rowspan" else 1)


def rows_spanned(cell: LexborNode) -> int:
    """A cell ends with its `thead`, `tbody` or `tfoot`, whatever its `rowspan` says."""
    wanted, count, row = span(cell, "rowspan"), 1, cell.parent
    while count < wanted and row is not None and (row := row.next) is not None:
        count += row.tag == "tr"
    return count


def _is_header(row: list[LexborNode]) -> bool:
    if row and (line := row[0].parent) and (group := line.parent) and group.tag == "thead":
        return True
    if is_pairs(row):
        return False
    kinds = {cell.tag for cell in row if cell.text().strip()}
    return kinds == {"th"}


def _looks_like_names(rows: list[list[LexborNode]]) -> bool:
    """Word processors and exports write no `th`: the header is bold, or is a row of short names."""
    first, second = rows[:2]
    names = [cell.text().strip() for cell in first]
    if len(names) < 2 or not all(names[1:]) or any(cell.tag == "th" for cell in first):
        return False
    if _is_bold(first):
        return not _is_bold(second)
    if any(name.endswith(":") or len(name) > _LONGEST_GUESSED_NAME for name in names):
        return False
    body = [[cell.text().strip() for cell in row] for row in rows[1:_SAMPLE_ROWS]]
    # Two columns are as often labels with their values, unless one is figures under a word.
    is_wide = len(names) > 2 and len(second) == len(first)
    has_figures = any(
        all(column < len(row) and kind_of(row[column]) not in ("text", "blank") for row in body)
        for column, name in enumerate(names)
        if kind_of(name) == "text"
    )
    return (is_wide or has_figures) and could_be_names(names, body[0])


def _is_bold(row: list[LexborNode]) -> bool:
    return all(cell.css_first("b, strong") is not None for cell in row if cell.text().strip())
