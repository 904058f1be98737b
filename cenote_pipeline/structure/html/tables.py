"""Which tables hold data, and which of their rows are the header."""

import re

from selectolax.lexbor import LexborNode

_LONGEST_GUESSED_NAME = 40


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
    return height or int(len(rows) > 1 and _looks_like_names(rows[0], rows[1]))


def span(cell: LexborNode, attribute: str) -> int:
    """A cell's `rowspan` or `colspan`, read as forgivingly as a browser does."""
    digits = re.match(r"\s*([0-9]{1,5})", cell.attrs.get(attribute) or "")
    if digits is None:
        return 1
    return int(digits[1]) or (65_534 if attribute == "rowspan" else 1)


def _is_header(row: list[LexborNode]) -> bool:
    if row and (line := row[0].parent) and (group := line.parent) and group.tag == "thead":
        return True
    if len(row) == 2 and row[0].tag == "th" and row[1].tag == "td":
        return False
    kinds = {cell.tag for cell in row if cell.text().strip()}
    return kinds == {"th"}


def _looks_like_names(first: list[LexborNode], second: list[LexborNode]) -> bool:
    """Word processors write no `th`: the header is bold, or is words above numbers."""
    names = [cell.text().strip() for cell in first]
    if len(names) < 2 or not all(names[1:]) or any(cell.tag == "th" for cell in first):
        return False
    if _is_bold(first):
        return not _is_bold(second)
    are_words = not any(re.search(r"\d|:$", n) or len(n) > _LONGEST_GUESSED_NAME for n in names)
    return len(names) > 2 and are_words and any(re.search(r"\d", cell.text()) for cell in second)


def _is_bold(row: list[LexborNode]) -> bool:
    return all(cell.css_first("b, strong") is not None for cell in row if cell.text().strip())
