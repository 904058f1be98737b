"""Finds the titles, notes and tables on a sheet, and each table's header."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from cenote_pipeline.document.builder import DocumentBuilder
from cenote_pipeline.document.column_names import are_units, could_be_names, is_form, kind_of
from cenote_pipeline.document.labelled_rows import Cell
from cenote_pipeline.readers.grids.cells import (
    SAMPLE_ROWS,
    Grid,
    Rows,
    blocks,
    columns_of,
    dense,
    split,
    top_rows,
    without_covered_rows,
)

# Short, with a letter, and neither a sentence, a comment, several cells nor `Exported: today`.
_TITLE = re.compile(r"(?=.*[^\W\d])(?!.*( \| |: \d))[^#`].{0,118}[^.]")
_NAME = re.compile(r"[^\d?]{1,30}")
_LONGEST_LIST_VALUE = 60
_MOST_HEADER_ROWS = 4


def write_grid(builder: DocumentBuilder, grid: Grid, title_level: int) -> None:
    """Write the sheet from top to bottom. A table's title becomes a heading of `title_level`."""
    grid = without_covered_rows(grid)
    writer = _Writer(builder, grid, title_level)
    for block in blocks(grid):
        writer.block(block)
    writer.finish()


class _Writer:
    """Takes blocks of adjacent rows. A table may go on in the next block, after a blank row."""

    def __init__(self, builder: DocumentBuilder, grid: Grid, title_level: int) -> None:
        self._builder, self._grid, self._title_level = builder, grid, title_level
        self._header: Rows = {}
        self._body: Rows = {}
        self._notes: list[str] = []
        self._title_index = 0

    def block(self, rows: Rows) -> None:
        if self._is_lone_list(rows):
            name, *values = (list(row.values()) for row in rows.values())
            self._builder.table(values, name)
            return
        notes, rows = split(rows, self._count_notes(rows))
        if self._is_continuation(rows, is_titled=bool(notes or self._notes)):
            self._add_notes({n: row for n, row in notes.items() if len(row) == 1})
            self._write_notes()
            self._body = {n: row for n, row in notes.items() if len(row) > 1} | rows
        else:
            self._write_unused_header()
            self._add_notes(notes)
            if not rows:
                return
            self._header, self._body = split(rows, self._header_height(rows))
            self._write_notes(with_title=bool(self._header))
        if self._body:
            self._write_table()

    def finish(self) -> None:
        self._write_unused_header()
        self._write_notes()

    def _write_unused_header(self) -> None:
        if self._header and not self._body:
            self._write_table()
            self._header = {}

    def _write_notes(self, *, with_title: bool = False) -> None:
        for index, note in enumerate(self._notes):
            if with_title and index == self._title_index and _TITLE.fullmatch(note):
                self._builder.heading(note, self._title_level)
            else:
                self._builder.paragraph(note)
        self._notes, self._title_index = [], 0

    def _add_notes(self, rows: Rows) -> None:
        if rows and self._body:  # Notes further up belong to the table before.
            self._title_index = len(self._notes)
        self._notes += (" | ".join(row.values()) for row in rows.values())

    def _is_lone_list(self, rows: Rows) -> bool:
        """Whether the sheet is one column of short values under a name, and not prose."""
        if len(rows) < 2 or rows != self._grid.rows or len(columns_of(rows)) > 1:
            return False
        values = [value for row in rows.values() for value in row.values()]
        return kind_of(values[0]) == "text" and max(map(len, values)) <= _LONGEST_LIST_VALUE

    def _count_notes(self, rows: Rows) -> int:
        """How many rows at the top are titles or remarks: far emptier than the table below."""
        sample = top_rows(rows)
        uses = Counter(column for row in sample.values() for column in row)
        width, left = sum(count > 1 for count in uses.values()), min(uses)
        for index, (number, row) in enumerate(rows.items()):
            covered = sum(self._span(number, column)[1] for column in row)
            if len(row) == 1:
                is_note = left in row or covered == 1 or len(rows) == index + 1
                is_note = is_note or covered >= width
            else:
                is_pair = covered == 2 and width > 2 and list(row) == [left, left + 1]
                is_note = (is_pair or covered * 2 <= width) and index < SAMPLE_ROWS
            if not is_note:
                return index - self._is_short_header(rows, index)
        return len(rows)

    def _is_short_header(self, rows: Rows, count: int) -> bool:
        """Whether the last of `count` notes names the first columns of rows that have no names."""
        notes, body = split(rows, count) if count else ({}, {})
        last = list(next(reversed(notes.values()), {}).values())
        are_names = len(last) > 1 and all(map(_NAME.fullmatch, last)) and not is_form([last])
        return are_names and not self._header and not self._header_height(body)

    def _is_continuation(self, rows: Rows, *, is_titled: bool) -> bool:
        """Whether these rows, after a gap, belong under the last header."""
        if not rows or not self._header:
            return False
        known = set(columns_of(self._header | top_rows(self._body)))
        number, first = next(iter(rows.items()))
        if not known.issuperset(first) or first in self._header.values():
            return False
        if is_form([list(first.values())]):
            return False
        if not self._header_height(rows):
            return True
        if min(self._header) in self._grid.bold_rows:
            return number not in self._grid.bold_rows
        return not self._stands_out(rows, is_titled=is_titled)

    def _stands_out(self, rows: Rows, *, is_titled: bool) -> bool:
        """Whether the first row is unlike the data around it, as a new header is."""
        (number, first), below = next(iter(rows.items())), top_rows(rows)
        last = next(reversed(self._body or self._header))
        above = self._body.get(last, {})
        for other in (above, below.get(number + 1, {})):
            figures = [c for c in first if c in other and kind_of(other[c]) != "text"]
            if figures:
                return all(kind_of(first[c]) != kind_of(other[c]) for c in figures)
        if not self._body:
            return False
        is_narrower = len(rows) > 2 and columns_of(below) != columns_of(self._body)
        # A title may also be a section's label. The rows of sections resemble each other.
        seen = {value for row in top_rows(self._body).values() for value in row.values()}
        are_names = all(v not in seen and _NAME.fullmatch(v) for v in first.values())
        return are_names and (is_narrower or is_titled or number - last > 2)

    def _header_height(self, rows: Rows) -> int:
        sample = top_rows(rows)
        lines, top = dense(sample, columns_of(sample)), min(sample)
        if len(lines) == 1:  # A header may stand alone, with a blank row under it.
            is_alone = not self._header and top + 2 in self._grid.rows and not is_form(lines)
            is_full = len(sample[top]) >= len(self._grid.rows.get(top + 2, ()))
            return int(is_alone and is_full and could_be_names(lines[0], lines[0]))
        is_bold = top in self._grid.bold_rows and top + 1 not in self._grid.bold_rows
        is_marked = is_bold and not self._header and len(sample[top]) > 2
        if not is_marked and (is_form(lines) or not could_be_names(lines[0], lines[1])):
            return 0
        height = max(self._span(top, column)[0] for column in sample[top])
        while height < len(lines) - 1 and self._is_subdivided(sample, top + height - 1):
            if not could_be_names(lines[height], lines[height + 1]):
                break
            height += 1
        if height == 1 and are_units(lines[1], lines[2:]):
            return 2
        return height if height < len(lines) and height <= _MOST_HEADER_ROWS else 1

    def _is_subdivided(self, rows: Rows, number: int) -> bool:
        """Whether a merged cell of this row stands over several cells of the next."""
        below = rows.get(number + 1, {})
        return any(
            sum(column <= other < column + self._span(number, column)[1] for other in below) > 1
            for column in rows.get(number, {})
        )

    def _span(self, row: int, column: int) -> tuple[int, int]:
        return self._grid.spans.get((row, column), (1, 1))

    def _write_table(self) -> None:
        rows = self._header | self._body
        columns, spans = columns_of(rows), self._grid.spans
        if spans and any((number, c) in spans for number, row in rows.items() for c in row):
            self._builder.spanned_table(list(self._cells(rows, columns)), len(self._header))
        else:
            self._builder.table(dense(self._body, columns), _names(dense(self._header, columns)))

    def _cells(self, rows: Rows, columns: list[int]) -> Iterator[list[Cell]]:
        """Rows as the builder takes them: without the places that a merged cell covers."""
        covered_until = dict.fromkeys(columns, -1)
        for number, row in rows.items():
            cells = []
            for column in columns:
                if covered_until[column] >= number:
                    continue
                height, width = self._span(number, column) if column in row else (1, 1)
                height = next((n for n in range(height) if number + n not in rows), height)
                inside = [c for c in columns if 0 <= c - column < width] if width > 1 else [column]
                covered_until.update(dict.fromkeys(inside, number + height - 1))
                cells.append(Cell(row.get(column, ""), height, len(inside)))
            yield cells


def _names(header: list[list[str]]) -> list[str]:
    """Two rows joined. Without merged cells, an upper name stands for the blanks to its right."""
    if len(header) < 2:
        return header[0] if header else []
    uppers: Iterator[str] = accumulate(header[0], lambda left, name: name or left)
    return [
        " / ".join(filter(None, (upper if any(column[1:]) else column[0], *column[1:])))
        for upper, column in zip(uppers, zip(*header, strict=True), strict=True)
    ]
