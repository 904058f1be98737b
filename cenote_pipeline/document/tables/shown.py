"""Whether a header on a printed page shows itself as one.

A page marks no header, and its grids are as often forms or lists of facts. A row of values that is
taken for names puts a false fact into every row below it.
"""

import re
from collections.abc import Sequence

from cenote_pipeline.document.figures import CURRENCY, kind_of
from cenote_pipeline.document.tables.cells import Placed, Row
from cenote_pipeline.document.tables.headers import column_kind, names_figures
from cenote_pipeline.document.tables.wording import is_field_name, is_only_unit, is_period

_FILLED_FIELD = re.compile(r"[^\W\d]\.?(?:: |：)(\S)")
_ROUND = re.compile(r"(?<![\d$€£.,/-])1(?:[,.' ]?00+)+\b|\(\d\d?\)")  # "per 1,000", and footnotes
_FACT = re.compile(rf"^(?:{CURRENCY}) ?\d+[.,]\d|\w@\w+\.\w|(?:\d\d?[/.-]\d\d?[/.-]\d{{4}} ?){{3}}")
"""An amount, a mail address or a column of dates, which a year in the cell does not excuse."""
_FEWEST_DIGITS, _MANY_DIGITS = 3, 0.3  # in a value; the second of its letters and digits
_MOSTLY = 0.6  # of the cells
_LONGEST_PLAIN_NAME = 60  # characters


def shows_itself(header: Sequence[Row], body: Sequence[Row]) -> bool:
    """`body` is a sample. Values pass as names only in a series, such as sizes or ages."""
    if not body:
        return True
    if any(cell.last_row >= body[0].number for row in header for cell in row.cells):
        return False  # A name does not reach down among the values.
    cells = list({cell.text: cell for row in header for cell in row.cells}.values())
    last = header[-1].cells
    if len(last) > 1 and is_field_name(last[0].text) and not is_field_name(last[1].text):
        return all(is_period(cell.text) for cell in last[1:]) or len(last) > 2
    is_bold = all(row.is_bold for row in header)
    if values := [cell for cell in cells if _is_value(cell, body)]:
        are_figures = 2 * sum(column_kind(cell, body) == "number" for cell in values) > len(values)
        return is_bold and are_figures and len(values) > 1
    if any(names_figures(cell, body) for cell in cells):
        return True
    if _are_captions(cells, body):
        return False
    return is_bold or all(len(cell.text) <= _LONGEST_PLAIN_NAME for cell in cells)


def _are_captions(header: list[Placed], body: Sequence[Row]) -> bool:
    """Whether names stand over names in the same type, as the captions of a form's boxes do."""
    below = [cell for row in body for cell in row.cells]
    is_bold = all(cell.is_bold for cell in header)
    alike = [cell.text for cell in below if cell.is_bold or not is_bold]
    in_capitals = all(cell.text.isupper() for cell in header)
    captions = sum(
        is_field_name(text)
        or (in_capitals and text.isupper() and not any(map(str.isdecimal, text)))
        for text in alike
    )
    return captions > _MOSTLY * len(below)


def _is_value(cell: Placed, body: Sequence[Row]) -> bool:
    """An amount, a code, a date over no figures, or a field that is filled in."""
    text = cell.text
    if is_only_unit(text):
        return False
    if _FACT.search(_ROUND.sub("", text)):
        return True
    if is_period(text) and (kind_of(text) != "date" or column_kind(cell, body) == "number"):
        return bool(_FILLED_FIELD.search(text)) and column_kind(cell, body) != "number"
    digits = sum(map(str.isdecimal, _ROUND.sub("", text)))
    is_code = digits >= max(_FEWEST_DIGITS, _MANY_DIGITS * sum(map(str.isalnum, text)))
    field = _FILLED_FIELD.search(text)
    return is_code or bool(field and (field[1].isdecimal() or not cell.is_bold))
