"""Finds the titles, notes and tables on a sheet, and each table's header."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice

from cenote_pipeline.extraction.column_names import could_be_names, is_form, kind_of
from cenote_pipeline.structure.builder import DocumentBuilder
from cenote_pipeline.structure.tables import Cell

_SAMPLE_ROWS = 50
_LONGEST_TITLE = 120
_MOST_HEADER_ROWS = 4

Rows = dict[int, dict[int, str]]
"""The cells that are not blank, by row and column, both in rising order. No row is empty."""


@dataclass
class Grid:
    """A sheet. `spans` has the height and width of each merged cell, by its row and column."""

    rows: Rows = field(default_factory=dict)
    spans: dict[tuple[int, int], tuple[int, int]] = field(default_factory=dict)
    bold_rows: set[int] = field(default_factory=set)

    def add_row(self, number: int, cells: Iterable[str]) -> None:
        if row := {column: text for column, cell in enumerate(cells) if (text := cell.strip())}:
            self.rows[number] = row


def write_grid(builder: DocumentBuilder, grid: Grid, title_level: int) -> None:
    """Write the sheet from top to bottom. A table's title becomes a heading of `title_level`."""
    writer = _Writer(builder, grid, title_level)
    for band in _runs(list(grid.rows)):
        for block in _side_by_side({number: grid.rows[number] for number in band}):
            writer.block(block)
    writer.flush_notes()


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
        notes, rows = _split(rows, self._count_notes(rows))
        if self._is_continuation(rows):
            self._add_notes({n: row for n, row in notes.items() if len(row) == 1})
            rows = {n: row for n, row in notes.items() if len(row) > 1} | rows
            self.flush_notes()
        elif rows:
            self._add_notes(notes)
            self._header, rows = _split(rows, self._header_height(rows))
            self.flush_notes(with_title=bool(self._header))
        else:
            self._add_notes(notes)
            return
        self._body = rows
        self._write_table()

    def flush_notes(self, *, with_title: bool = False) -> None:
        for index, note in enumerate(self._notes):
            is_title = with_title and index == self._title_index and kind_of(note) == "text"
            if is_title and len(note) <= _LONGEST_TITLE and not note.endswith("."):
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
        if len(rows) < 2 or rows != self._grid.rows or len(_columns(rows)) > 1:
            return False
        values = [value for row in rows.values() for value in row.values()]
        return kind_of(values[0]) == "text" and max(map(len, values)) <= _LONGEST_TITLE // 2

    def _count_notes(self, rows: Rows) -> int:
        """How many rows at the top are titles or remarks: far emptier than the table below."""
        sample = _sample(rows)
        uses = Counter(column for row in sample.values() for column in row)
        width, left = sum(count > 1 for count in uses.values()), min(uses)
        for index, (number, row) in enumerate(rows.items()):
            covered = sum(self._span(number, column)[1] for column in row)
            if len(row) == 1:
                is_note = left in row or covered == 1 or len(rows) == index + 1
                is_note = is_note or covered >= width
            else:
                is_pair = covered == 2 and width > 2 and list(row) == [left, left + 1]
                is_note = (is_pair or covered * 2 <= width) and index < _SAMPLE_ROWS
            if not is_note:
                return index
        return len(rows)

    def _is_continuation(self, rows: Rows) -> bool:
        """Whether these rows, after a gap, belong under the last header."""
        if not rows or not self._header:
            return False
        known = set(_columns(self._header | _sample(self._body)))
        number, first = next(iter(rows.items()))
        if not known.issuperset(first) or first in self._header.values():
            return False
        if not self._body:
            return True
        if not self._header_height(rows):
            return not is_form(_dense(rows, _columns(rows)))
        if min(self._header) in self._grid.bold_rows:
            return number not in self._grid.bold_rows
        return not self._stands_out(rows)

    def _stands_out(self, rows: Rows) -> bool:
        """Whether the first row is unlike the data around it, as a new header is."""
        (number, first), below = next(iter(rows.items())), _sample(rows)
        above = self._body[max(self._body)]
        for other in (above, below.get(number + 1, {})):
            figures = [c for c in first if c in other and kind_of(other[c]) != "text"]
            if figures:
                return all(kind_of(first[c]) != kind_of(other[c]) for c in figures)
        is_narrower = len(rows) > 2 and _columns(below) != _columns(self._body)
        return is_narrower or number - max(self._body) > 2

    def _header_height(self, rows: Rows) -> int:
        sample = _sample(rows)
        lines, top = _dense(sample, _columns(sample)), min(sample)
        if len(lines) == 1:  # A header may stand alone, with a blank row under it.
            is_alone = not self._header and top + 2 in self._grid.rows and not is_form(lines)
            is_full = len(sample[top]) >= len(self._grid.rows.get(top + 2, ()))
            return int(is_alone and is_full and could_be_names(lines[0], lines[0]))
        if is_form(lines) or not could_be_names(lines[0], lines[1]):
            return 0
        height = max(self._span(top, column)[0] for column in sample[top])
        while height < len(lines) - 1 and self._is_subdivided(sample, top + height - 1):
            if not could_be_names(lines[height], lines[height + 1]):
                break
            height += 1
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
        columns, spans = _columns(rows), self._grid.spans
        if spans and any((number, c) in spans for number, row in rows.items() for c in row):
            self._builder.spanned_table(list(self._cells(rows, columns)), len(self._header))
        else:
            names = _dense(self._header, columns)
            self._builder.table(_dense(self._body, columns), names[0] if names else ())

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


def _side_by_side(band: Rows) -> list[Rows]:
    """Split at empty columns that part two tables. One that only gives air parts nothing."""
    groups = list(_runs(_columns(band)))
    blocks, pending = [], groups[0]
    for group in groups[1:]:
        is_wide = len(pending) > 1 and len(group) > 1
        if is_wide and _are_apart(left := _within(band, pending), _within(band, group)):
            blocks.append(left)
            pending = group
        else:
            pending = pending + group
    return [*blocks, _within(band, pending)] if blocks else [band]


def _are_apart(left: Rows, right: Rows) -> bool:
    """Whether two blocks repeat each other's names, or are each whole but differ in height."""
    tops = [next((r for r in block.values() if len(r) > 1), None) for block in (left, right)]
    if not tops[0] or not tops[1] or min(len(left), len(right)) < 2:
        return False
    if set(tops[0].values()) & set(tops[1].values()):
        return True
    tables = [[n for n, row in block.items() if len(row) > 1] for block in (left, right)]
    are_whole = all(len(t) > 1 and t[-1] - t[0] == len(t) - 1 for t in tables)
    return are_whole and tables[0] != tables[1]


def _within(rows: Rows, columns: list[int]) -> Rows:
    cut = ((number, {c: row[c] for c in columns if c in row}) for number, row in rows.items())
    return {number: row for number, row in cut if row}


def _runs(numbers: Sequence[int]) -> Iterator[list[int]]:
    for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        yield [number for _, number in run]


def _split(rows: Rows, count: int) -> tuple[Rows, Rows]:
    items = list(rows.items())
    return dict(items[:count]), dict(items[count:])


def _sample(rows: Rows) -> Rows:
    return dict(islice(rows.items(), _SAMPLE_ROWS))


def _columns(rows: Rows) -> list[int]:
    return sorted(set[int]().union(*rows.values()))


def _dense(rows: Rows, columns: list[int]) -> list[list[str]]:
    return [[row.get(column, "") for column in columns] for row in rows.values()]
