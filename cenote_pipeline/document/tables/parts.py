"""Divides a grid's rows into the tables that stand under each other in it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from cenote_pipeline.document.tables import forms, headers
from cenote_pipeline.document.tables.cells import Row, column_places
from cenote_pipeline.document.tables.headers import SAMPLE_ROWS, full_rows, names_figures
from cenote_pipeline.document.tables.wording import (
    is_field_name,
    is_only_unit,
    is_period,
    is_total,
    kind_of,
)

_NAME = re.compile(r"[^\d?]{1,30}")


@dataclass
class Part:
    """One table. `captions` are the rows above its header: titles, units and remarks.

    `is_custom` says that the first row was taken as the header for its place alone.
    """

    captions: Sequence[Row] = ()
    header: Sequence[Row] = ()
    body: Sequence[Row] = ()
    notes: Sequence[Row] = field(default=(), kw_only=True)
    is_custom: bool = False


def parts_of(rows: Sequence[Row], header_rows: int | None, *, is_sheet: bool) -> Iterator[Part]:
    """The tables in order. `header_rows` is what the file says of the first, if anything."""
    start = 0
    while start < len(rows):
        top, body = _opening(rows, start, None if start else header_rows, is_sheet)
        header = rows[top:body]
        end = _Ending(rows, header, body, is_sheet).find()
        last = end
        if is_sheet:  # Lines that stand apart under a table are not its rows.
            lone = _first_of_lone_rows(rows, body, end)
            last = next((at for at in range(lone, end) if rows[at].follows_gap), end)
        part = Part(rows[start:top], header, rows[body:last], notes=rows[last:end])
        if header and (start or not header_rows) and not header[0].is_bold:
            sample = full_rows(rows, body)
            part.is_custom = not any(names_figures(c, sample) for r in header for c in r.cells)
        yield part
        start = end


def _opening(
    rows: Sequence[Row], start: int, stated: int | None, is_sheet: bool
) -> tuple[int, int]:
    """Where the header begins and where it ends; both the same if there is none."""
    top = start
    if stated:
        end = sum(row.number < stated for row in rows[:stated])
        while top < end and _is_stated_caption(rows, top, end):
            top += 1
        while end - top > 1 and _is_stated_caption(rows, end - 1, len(rows)):
            end -= 1  # The row of the first section.
        if top < end:
            return top, headers.header_end(rows, end, is_sheet=is_sheet)
        if not end:
            return top, top
    while top < len(rows) and _is_caption(rows, top, is_sheet):
        top += 1
    if top == len(rows):
        return (top, top) if is_sheet else (start, start)
    end = headers.header_end(rows, top + 1, is_sheet=is_sheet)
    if stated != 0 and headers.is_header(rows[top:end], full_rows(rows, end), is_sheet=is_sheet):
        return top, end
    if is_sheet and top > start and _is_short_header(rows[top - 1]):
        return top - 1, top
    # Without a header, a line that ends in a colon or stands second is a section row.
    if top > start and rows[top - 1].is_lone and not is_only_unit(text := rows[top - 1].texts[0]):
        top -= not is_sheet and (is_field_name(text) or top - start > 1)
    return top, top


def _is_stated_caption(rows: Sequence[Row], at: int, header_end: int) -> bool:
    cell, body = rows[at].cells[0], full_rows(rows, at + 1)
    if not rows[at].is_lone or not body or body[0].is_lone or cell.last_row > rows[at].number:
        return False
    is_at_left = cell.start <= min(row.cells[0].start for row in body)
    return is_at_left and not cell.is_from_above and (cell.is_wide or at + 1 < header_end)


def _is_caption(rows: Sequence[Row], at: int, is_sheet: bool) -> bool:
    """Whether a row at the top is a title or a remark: far emptier than the table below."""
    row, first = rows[at], rows[at].cells[0]
    following = rows[at + 1] if at + 1 < len(rows) else None
    if following is None:
        return row.is_lone
    if not row.is_lone and any(cell.last_row > row.number for cell in row.cells):
        return False
    body = full_rows(rows, at + 1)
    left = min(other.cells[0].start for other in body)
    if row.is_lone:
        is_over_years = any(is_period(cell.text) for cell in following.under(first))
        names_group = first.start > left and (first.is_wide or is_over_years)
        names_group = names_group or headers.names_only_figures(first, body)
        return not names_group or is_only_unit(first.text) or (is_sheet and following.follows_gap)
    if not is_sheet or following.is_lone or first.start > left:
        return False
    uses = Counter(cell.start for other in (row, *body) for cell in other.cells)
    used = [column for column, count in uses.items() if count > 1]
    if first.is_wide and not any(other.under(cell) for cell in row.cells[1:] for other in body):
        return True  # A title, and another beside the table.
    covered = sum(cell.end - cell.start for cell in row.cells)
    if headers.header_end(rows, at + 1, is_sheet=True) > at + 1 and row.cells[1].start > first.end:
        return False
    is_pair = covered == 2 and len(used) > 2 and row.cells[1].start == first.end
    return is_pair or covered * 2 <= len(used)


def _is_short_header(row: Row) -> bool:
    """Whether what looked like a remark names the first columns of rows that have no names."""
    return not row.is_lone and all(map(_NAME.fullmatch, row.texts)) and not forms.is_form([row])


def _first_of_lone_rows(rows: Sequence[Row], least: int, end: int) -> int:
    while end > least and rows[end - 1].is_lone:
        end -= 1
    return end


class _Ending:
    """Finds where a table's body gives way to the next table, or to new names for its columns."""

    def __init__(self, rows: Sequence[Row], header: Sequence[Row], body: int, is_sheet: bool):
        self._rows, self._header, self._body, self._is_sheet = rows, header, body, is_sheet
        self._names = {(cell.start, cell.text) for row in header for cell in row.cells}
        self._left = min((row.cells[0].start for row in rows[body : body + SAMPLE_ROWS]), default=0)
        self._has_years = bool(header) and sum(map(is_period, header[-1].texts)) > 1

    def find(self) -> int:
        rows, names, left = self._rows, self._names, self._left
        for at in range(self._body + (not self._header), len(rows)):
            row = rows[at]
            if len(cells := row.cells) == 1:
                continue
            first, last = cells[0], cells[-1]
            # Few rows have any mark of a header, and the others must cost next to nothing.
            is_marked = (
                row.follows_gap
                or last.is_bold
                or first.start > left
                or len(rows[at - 1].cells) == 1
                or (first.start, first.text) in names
                or (last.start, last.text) in names
                or ((self._has_years or not names) and is_period(last.text))
            )
            if is_marked and self._begins_table(at):
                return self._start_of_captions(at)
        return len(rows)

    def _start_of_captions(self, at: int) -> int:
        """Lines that hang on the table above, with a gap under them, are its notes."""
        rows = self._rows
        first = _first_of_lone_rows(rows, self._body + (not self._header), at)
        gaps = [line for line in range(first, at) if rows[line].follows_gap]
        if gaps:
            is_remark = rows[gaps[0]].texts[0].endswith(".")
            return gaps[-1] if is_remark else gaps[0]
        return at if rows[at].follows_gap and self._is_sheet else first

    def _begins_table(self, at: int) -> bool:
        rows, row = self._rows, self._rows[at]
        if self._header and row.texts in (self._header[0].texts, self._header[-1].texts):
            return at > self._body
        above = [r for r in rows[max(self._body, at - SAMPLE_ROWS) : at] if not r.is_lone]
        lone = _first_of_lone_rows(rows, self._body, at)
        is_apart = self._is_sheet and any(other.follows_gap for other in rows[lone : at + 1])
        if is_apart and self._leaves_the_columns(row, above):
            return True
        if headers.has_amounts(row) or is_total(row.cells[0].text):
            return False
        if any(cell.is_from_above for cell in row.cells):
            return False
        if not above and not is_apart:
            return False
        end = headers.header_end(rows, at + 1, is_sheet=self._is_sheet)
        below = full_rows(rows, end)[: SAMPLE_ROWS // 4]
        if not below or not self._stands_out(at, above, below, is_apart):
            return False
        return headers.is_header(rows[at:end], below, is_sheet=self._is_sheet)

    def _leaves_the_columns(self, row: Row, above: Sequence[Row]) -> bool:
        known = [*self._header, *above]
        if not self._header or (forms.is_form([row]) and not is_total(row.cells[0].text)):
            return bool(self._header) or (
                not forms.is_form([row]) and forms.is_form(above or [row])
            )
        return not all(any(other.under(cell) for other in known) for cell in row.cells)

    def _stands_out(self, at: int, above: list[Row], below: list[Row], is_apart: bool) -> bool:
        """Whether a row is unlike the values on both sides of it."""
        row, before = self._rows[at], self._rows[at - 1]
        names = [c for c in row.cells if c.start > self._left and kind_of(c.text) != "blank"]
        is_bold = row.is_bold and row.cells[0].is_bold and not below[0].is_bold
        if over_figures := [cell for cell in names if names_figures(cell, below)]:
            if is_apart or not self._header:
                return True
            if any(kind_of(cell.text) == "year" for cell in over_figures):
                is_marked = self._has_years or self._has_corner(row) or is_bold
                return is_marked and len(over_figures) > 1
            # In a table that compares products, a row of words among figures is one more row.
            were_figures = all(names_figures(cell, above) for cell in over_figures)
            are_distinct = len({cell.text for cell in over_figures}) > 1
            is_titled = before.is_lone and (is_bold or not self._header[0].is_bold)
            shares_name = any((cell.start, cell.text) in self._names for cell in row.cells)
            if is_bold and (is_titled or shares_name or (were_figures and are_distinct)):
                return True
            return were_figures and (
                shares_name or (are_distinct and (is_titled or self._has_corner(row)))
            )
        if is_bold and (not self._header or self._header[0].is_bold):
            is_reshaped = any(len(before.under(c)) > 1 for c in row.cells) or any(
                len(row.under(cell)) > 1 for cell in before.cells
            )
            return is_apart or before.is_lone or is_reshaped
        if not is_apart or (self._header and self._header[0].is_bold):
            return False
        if not self._header or any(names_figures(cell, above) for cell in row.cells):
            return True
        # A title may also be a section's label. The rows of sections resemble each other.
        seen = {text for other in above for text in other.texts}
        are_names = bool(above) and all(t not in seen and _NAME.fullmatch(t) for t in row.texts)
        is_narrower = len(below) > 1 and column_places([row, *below]) != column_places(above)
        return are_names and (is_narrower or before.is_lone or row.number - before.number > 2)

    def _has_corner(self, row: Row) -> bool:
        """Whether the row has no name of its own, as a header over figures often has not."""
        first = row.cells[0]
        return first.start > self._left or headers.is_corner(first.text)
