"""Joins currency signs, brackets and `%` that have cells of their own to their figures."""

from collections.abc import Sequence
from operator import attrgetter

from cenote_pipeline.document.figures import kind_of
from cenote_pipeline.document.tables.cells import Placed, Row
from cenote_pipeline.document.tables.wording import (
    CLOSING_SIGNS,
    CURRENCIES,
    OPENING_SIGNS,
)

_TEXT = attrgetter("text")
_SIGNS = OPENING_SIGNS | CLOSING_SIGNS


def join_signs(rows: Sequence[Row], names: dict[int, str]) -> None:
    """Change the rows in place. A name that stood over a sign only now names its figure too.

    A sign under a name of its own, such as `Currency`, is a value and stays one.
    """
    for row in rows:
        if not _SIGNS.isdisjoint(map(_TEXT, row.cells)):
            row.cells = _joined(row.cells, names)


def _joined(cells: list[Placed], names: dict[int, str]) -> list[Placed]:
    # `12 | € | 15 | €` ends in its currency, and `$ | 12 | $ | 15` does not.
    is_trailing = cells[-1].text in CURRENCIES and len(cells) > 1 and _is_figure(cells[-2])
    is_trailing = is_trailing and not any(
        sign.text in CURRENCIES and not _is_figure(before)
        for before, sign in zip([cells[0], *cells], cells, strict=False)
    )
    joined = cells[:1]
    for cell in cells[1:]:
        last, text = joined[-1], None
        if cell.text in CLOSING_SIGNS and _is_figure(last):
            text = last.text + cell.text
        elif is_trailing and cell.text in CURRENCIES and _is_figure(last):
            text = f"{last.text} {cell.text}"
        elif last.text in OPENING_SIGNS and (_is_figure(cell) or cell.text == "("):
            text = last.text + cell.text
        if text and _share_a_name(last, cell, names):
            joined[-1] = Placed(text, last.start, cell.end, last.is_bold or cell.is_bold)
        else:
            joined.append(cell)
    return joined


def _is_figure(cell: Placed) -> bool:
    return cell.text not in _SIGNS and kind_of(cell.text) != "text"


def _share_a_name(left: Placed, right: Placed, names: dict[int, str]) -> bool:
    sign, figure = (left, right) if left.text in _SIGNS else (right, left)
    own = names.get(sign.start, "")
    theirs = max((names.get(column, "") for column in range(figure.start, figure.end)), key=len)
    if theirs.startswith(own):
        return True
    if sign is left and own.startswith(theirs):
        names.update(dict.fromkeys(range(figure.start, figure.end), own))
        return True
    # A bracket, or a sign under the name of the figure before, is no value: it only overhangs.
    if "(" in sign.text or ")" in sign.text or names.get(sign.start - 1) == own != theirs:
        sign.start, sign.end = (figure.start,) * 2 if sign is left else (figure.end,) * 2
        return True
    return False
