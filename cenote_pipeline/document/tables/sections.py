"""Section rows, such as `Current assets:`, and how far down each of them reaches."""

import re
from dataclasses import dataclass

from cenote_pipeline.document.figures import kind_of
from cenote_pipeline.document.tables.cells import Row
from cenote_pipeline.document.tables.wording import (
    LONGEST_TITLE,
    is_field_name,
    is_total,
)

_WORD = re.compile(r"\w+")
_DEEPEST = 3


@dataclass
class _Section:
    row: Row
    look: tuple[object, ...]
    words: list[str]
    has_indented_rows: bool = False
    has_plain_rows: bool = False


class Sections:
    """Is shown a table's rows in order. Where it is unsure, a section ends early."""

    def __init__(self) -> None:
        self.open_ones: list[_Section] = []
        self._previous: Row | None = None

    def open(self, row: Row) -> int:
        """Begin a section, and give the number of those that it stands under."""
        cell, above = row.cells[0], self.open_ones
        look = cell.is_bold, cell.text.isupper(), is_field_name(cell.text), cell.start, row.indent
        looks = [section.look for section in above]
        if look in looks:
            del above[looks.index(look) :]
        elif above and above[-1].row is not self._previous:
            above[:] = [section for section in above if _is_deeper(row, section.row)]
        del above[_DEEPEST - 1 :]
        above.append(_Section(row, look, _WORD.findall(cell.text.lower())))
        self._previous = row
        return len(above) - 1

    def depth_of(self, row: Row) -> int:
        """How many sections an ordinary row stands under."""
        self._previous, above, first = row, self.open_ones, row.cells[0]
        while above and above[-1].has_indented_rows and not _is_deeper(row, above[-1].row):
            if _sums_up(row, above.pop()):
                return len(above) + 1
        for depth in reversed(range(len(above))):
            if _sums_up(row, above[depth]):
                del above[depth:]
                return depth + 1
        if not above:
            return 0
        inner = above[-1]
        is_result = is_total(first.text) or (first.is_bold and row.is_bold and inner.has_plain_rows)
        # A total may be that of the whole table, and a line on its own may open a section.
        if is_result or (row.is_lone and not _is_deeper(row, inner.row)):
            above.clear()
            return 0
        inner.has_indented_rows |= _is_deeper(row, inner.row)
        inner.has_plain_rows |= not row.is_bold
        return len(above)


def is_section_row(row: Row, following: Row, left: int, *, is_sheet: bool) -> bool:
    """Whether a row of one cell heads the rows below, and is no record with its values missing."""
    cell = row.cells[0]
    if len(cell.text) > LONGEST_TITLE or kind_of(cell.text) in ("number", "blank"):
        return False
    if cell.is_wide and cell.end > following.cells[0].end:
        return not cell.text.endswith(".") or cell.is_bold
    below = following.cells[0]
    if cell.start > max(left, below.start):
        return False
    return (
        is_field_name(cell.text)
        or (
            cell.is_bold and not (below.is_bold and not following.is_lone and not following.is_bold)
        )
        or (_is_deeper(following, row) and not below.text[0].islower())
        or (cell.text.isupper() and len(cell.text) > 5 and below.text[1:].islower())
        or (is_sheet and row.follows_gap and not following.follows_gap)
    )


def _is_deeper(row: Row, other: Row) -> bool:
    return (row.cells[0].start, row.indent) > (other.cells[0].start, other.indent)


def _sums_up(row: Row, section: _Section) -> bool:
    """Whether it is the section's own total, as `Net cash used in financing activities` is."""
    text = row.cells[0].text
    if not (is_total(text) or text.lower().startswith("net ")) or not section.words:
        return False
    ending = section.words[-2:]
    return _WORD.findall(text.lower())[-len(ending) :] == ending
