"""Grids that are no tables with a header: forms, and frames that only lay out a page."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from cenote_pipeline.document.figures import kind_of
from cenote_pipeline.document.tables.cells import Placed, Row
from cenote_pipeline.document.tables.wording import LONGEST_TITLE, is_field_name

Content = Literal["nothing", "text", "paragraphs", "table", "section"]
"""What a cell holds. A section is a heading with text under it, or a block of code."""

# The usual fields of an English form, and what a column of their values would be called.
_FIELD = re.compile(
    r"(?i)(?:\w+ )?(?:name|title|date(?: of \w+)?|born|age|address|city|country|phone|e-?mail"
    r"|author|owner|version|status|client|customer|company|department|project|location|subject"
    r"|reference|number|id|role|manager|budget)"
)
_VALUES = re.compile(
    r"(?i).*(?:value|detail|description|meaning|definition|type|example|answer|response|format"
    r"|comment|note|purpose|action)s?"
)
_FILLED_FIELD = re.compile(r"[^\W\d][^:：]{1,40}(?:: |：)\S")


def is_layout(rows: Sequence[Sequence[Content]], *, has_header: bool) -> bool:
    """Whether a grid only places its contents on the page, so that they are read one by one."""
    filled = [kept for row in rows if (kept := [cell for cell in row if cell != "nothing"])]
    contents = {cell for row in filled for cell in row}
    if has_header:
        return False
    if "section" in contents or all(len(row) == 1 for row in filled):
        return True
    if len(filled) == 1:
        return contents != {"text"}
    # A table in a cell is a value only under a first row that could name it.
    return "table" in contents and (len(filled[0]) == 1 or set(filled[0]) != {"text"})


def is_form(rows: Sequence[Row]) -> bool:
    """Whether the names run down the side, as in `Client:` beside `Harbour Board`."""
    rows = [row for row in rows if not row.is_lone] or rows
    firsts = [row.cells[0].text for row in rows]
    fields = sum(bool(is_field_name(first) or _FILLED_FIELD.match(first)) for first in firsts)
    if fields * 2 > len(rows) and (is_field_name(firsts[0]) or has_filled_fields(rows[0])):
        return True
    if _has_bold_names(rows[0]) and sum(map(_has_bold_names, rows)) * 2 > len(rows):
        return True
    if len(rows) < 2 or any(len(row.cells) != 2 for row in rows) or names_values(rows[0]):
        return False
    known = [bool(_FIELD.fullmatch(first)) for first in firsts]
    return known[0] and sum(known) * 2 > len(known)


def has_filled_fields(row: Row) -> bool:
    """Whether most of its cells have a name and a value, as `Grade: 5` has."""
    return sum(bool(_FILLED_FIELD.match(text)) for text in row.texts) * 2 > len(row.cells)


def names_values(row: Row) -> bool:
    """Whether its last cell is what a column would be called, as in `Setting | Meaning`."""
    last = row.cells[-1].text
    return len(last.split()) < 4 and bool(_FIELD.fullmatch(last) or _VALUES.fullmatch(last))


def fields_of(row: Row) -> Iterator[tuple[str, str]]:
    """Each name with the one value right beside it. Other cells stand alone, without a name."""
    cells, at, is_marked_by_bold = row.cells, 0, _has_bold_names(row)

    def is_name(cell: Placed) -> bool:
        return is_field_name(cell.text) or (is_marked_by_bold and cell.is_bold)

    while at < len(cells):
        name, *rest = cells[at : at + 3]
        has_value = rest and rest[0].start == name.end and not is_name(rest[0])
        # Two bold phrases side by side are two names, whatever the first ends in.
        has_value = has_value and not (row.is_all_bold and kind_of(rest[0].text) == "text")
        if (
            is_name(name)
            and len(name.text) <= LONGEST_TITLE
            and has_value
            and all(map(is_name, rest[1:]))
        ):
            yield name.text, rest[0].text
            at += 2
        else:
            yield "", name.text
            at += 1


def _has_bold_names(row: Row) -> bool:
    return [cell.is_bold for cell in row.cells] == [True, False] * (len(row.cells) // 2)
