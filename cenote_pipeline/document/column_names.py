"""Whether a row of cells names the columns under it."""

import re
from collections.abc import Sequence
from typing import Literal

Kind = Literal["blank", "text", "year", "date", "number"]

_LONGEST_USUAL_NAME = 120
_KINDS: dict[Kind, re.Pattern[str]] = {
    "year": re.compile(r"(19|20)\d\d"),
    "date": re.compile(r"(\d{4}-\d\d(-\d\d)?|\d\d?[./-]\d\d?[./-]\d{2,4})([ T][\d:.+Z-]+)?"),
    "number": re.compile(r"[-+−(]?[$€£¥₹]? ?-?[.,]?\d[\d.,:' \xa0]*([eE][-+]?\d+)? ?[%$€£¥₹]?\)?"),
}
_ADDRESS = re.compile(r"[\w.+-]++@[\w-]++\.[\w.]++|https?://\S++")
# The usual fields of an English form, and what a column of their values would be called.
_FIELD = re.compile(
    r"(?i)(?:\w+ )?(?:name|title|date(?: of \w+)?|born|age|address|city|country|phone|e-?mail"
    r"|author|owner|version|status|client|customer|company|department|project|location|subject"
    r"|reference|number|id|role|manager|budget)"
)
_VALUES = re.compile(r"(?i).*(?:value|detail|description|meaning|type|example|answer|format)s?")
_NO_VALUE = re.compile(r"(?i)n[./]?a\.?|nan|none|null|nil|tb[acd]|unknown|missing|[-–—?.x]+|#.+")


def kind_of(cell: str) -> Kind:
    if not (cell := cell.strip("~")):  # A figure that is struck out is still a figure.
        return "blank"
    return next((kind for kind, form in _KINDS.items() if form.fullmatch(cell)), "text")


def could_be_names(row: Sequence[str], below: Sequence[str]) -> bool:
    """Names are words, or years, dates or 1, 2, 3 over values of another kind."""
    cells = [cell for cell in row if cell]
    if not cells or sum(len(cell) > _LONGEST_USUAL_NAME for cell in cells) == len(cells):
        return False
    if any(map(_ADDRESS.fullmatch, cells)):
        return False
    figures = [cell for cell in cells if kind_of(cell) != "text"]
    if len(figures) > 2 and figures == [str(n + 1) for n in range(len(figures))]:
        return len(figures) < len(row) or "text" in map(kind_of, below)
    kinds = [(kind_of(cell), kind_of(under)) for cell, under in zip(row, below, strict=False)]
    periods = [(kind, under) for kind, under in kinds if kind in ("year", "date")]
    numbers = [under for kind, under in kinds if kind == "number"]
    return all(under == "text" for under in numbers) and (
        not periods or any(under not in (kind, "blank") for kind, under in periods)
    )


def are_units(row: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Whether a row under the header has words only, and only over columns of figures."""
    cells = {column: cell for column, cell in enumerate(row) if cell}
    return (
        len(cells) > 1
        and all(
            kind_of(cell) == "text" and not _NO_VALUE.fullmatch(cell) for cell in cells.values()
        )
        and all(kind_of(below[column]) != "text" for below in body for column in cells)
        and all(any(below[column] for below in body) for column in cells)
    )


def is_form(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the names run down the side, as in `Client:` beside `Harbour Board`."""
    firsts = [next(filter(None, row), "") for row in rows]
    if sum(first.endswith((":", "：")) for first in firsts) * 2 > len(firsts):
        return True
    if len(rows) < 2 or any(len(row) != 2 for row in rows) or not _FIELD.fullmatch(firsts[0]):
        return False
    is_header = _FIELD.fullmatch(rows[0][1]) or _VALUES.fullmatch(rows[0][1])
    return not is_header and sum(map(bool, map(_FIELD.fullmatch, firsts))) * 2 > len(firsts)
