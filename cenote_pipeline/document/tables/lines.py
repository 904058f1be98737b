"""Writes the tables of a grid as lines of text, each value behind the name of its column."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from cenote_pipeline.document.cleaning import clean_text
from cenote_pipeline.document.model import Role
from cenote_pipeline.document.tables import forms, headers, wording
from cenote_pipeline.document.tables.cells import CellRows, Row, column_places, placed_rows
from cenote_pipeline.document.tables.labels import Labels, label_of
from cenote_pipeline.document.tables.parts import Part, parts_of
from cenote_pipeline.document.tables.sections import Sections, is_section_row
from cenote_pipeline.document.tables.signs import join_signs

_JOINT = " | "
_TYPED_CELL = re.compile(r"(?:^| \| )([^|:\n]{1,80}: |)")
_MOST_EMPTY_PLACES = 50
"""In a row. More would make the text of a sparse sheet grow with the square of its cells."""


class TableLine(Struct, gc=False):
    """A row's text, with what `Block` keeps of it."""

    text: str
    cells: tuple[int, ...] = ()
    role: Role = ""
    level: int = 0


@dataclass
class LabelledTable:
    """`captions` stand above the rows and `notes` below. It `goes_on` from the table before."""

    captions: list[TableLine] = field(default_factory=list)
    rows: list[TableLine] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    goes_on: bool = False
    labels: Labels = field(default_factory=Labels)
    places: Callable[[], list[int]] = list
    sections: Sections = field(default_factory=Sections)

    @property
    def has_title(self) -> bool:
        return any(line.role == "title" for line in self.captions)

    @property
    def has_names(self) -> bool:
        return bool(self.labels.names)


def labelled_tables(
    grid: CellRows,
    header_rows: int | None = None,
    *,
    is_sheet: bool = False,
    in_doubt: bool = False,
    before: LabelledTable | None = None,
    clean: Callable[[str], str] = clean_text,
) -> Iterator[LabelledTable]:
    """The tables in a grid.

    `header_rows` is None where the file is silent. On a sheet, blank rows part tables, and a
    first row is a header by custom. `in_doubt` says that the reader is unsure of the columns.
    `before` is the table that a page break has cut off above this one.
    """
    rows = list(placed_rows(grid, clean))
    parts = [Part(body=rows)] if in_doubt else parts_of(rows, header_rows, is_sheet=is_sheet)
    for number, part in enumerate(parts):
        table = None if number or in_doubt else _continued(part, before)
        if table is None:
            table = _begun(part, is_stated=bool(header_rows) and not number)
            if before and not part.captions and _same_names(before, table):
                table.goes_on, table.sections, table.captions = True, before.sections, []
                table.rows = [] if table.has_names and part.body else table.rows
            elif number and not is_sheet and not table.captions:
                table.goes_on = True  # New names alone, with no title, make no new table.
        table.rows += _Writer(table, part.body, is_sheet, in_doubt).lines()
        table.notes = [_JOINT.join(row.texts) for row in part.notes]
        yield table
        before = None if table.notes else table


def typed_cells(row: str) -> tuple[int, ...]:
    """`Block.cells` for a row that came as text alone: typed, stored long ago, or from a step."""
    return tuple(offset for cell in _TYPED_CELL.finditer(row) for offset in cell.span(1))


def _same_names(one: LabelledTable, other: LabelledTable) -> bool:
    ours, theirs = (list(dict.fromkeys(table.labels.names.values())) for table in (one, other))
    return ours == theirs


def _continued(part: Part, before: LabelledTable | None) -> LabelledTable | None:
    """The rest of a table, if these rows have no header of their own and as many columns."""
    if before is None or not before.labels.names or (part.header and not part.is_custom):
        return None
    if part.header and set(part.header[-1].texts) <= set(before.labels.names.values()):
        return None
    if any(not wording.is_field_name(row.texts[0]) for row in part.captions):
        return None
    body = [*part.captions, *part.header, *part.body]
    join_signs(body, {})
    old, new = before.places(), column_places(row for row in body if not row.is_lone)
    if len(old) != len(new):
        return None
    part.body, labels = body, Labels()
    labels.names = {
        n: name for o, n in zip(old, new, strict=True) if (name := before.labels.names.get(o))
    }
    return LabelledTable(goes_on=True, labels=labels, places=lambda: new, sections=before.sections)


def _begun(part: Part, *, is_stated: bool) -> LabelledTable:
    """A table with its captions, and its header as a line where the labels would not show it."""
    header, body = part.header, part.body
    sample = headers.full_rows(body, 0)
    labels = Labels(header, min((row.cells[0].start for row in (*header, *sample)), default=0))
    join_signs(body, labels.names)
    table = LabelledTable(_captions(part.captions, labels.remarks, has_rows=bool(header or body)))
    table.places = lambda: column_places([*(r for r in body if not r.is_lone), *header[-1:]])
    if header and not is_stated and headers.is_misaligned(header, sample):
        table.rows = [_line([("", text) for text in row.texts], "names") for row in header]
        return table
    table.labels = labels
    unseen = set(labels.names.values())
    for row in body:
        if not unseen:
            break
        if not row.is_lone or not row.cells[0].is_wide:
            unseen -= {
                labels.names.get(c) for cell in row.cells for c in range(cell.start, cell.end)
            }
    names = list(dict.fromkeys(labels.names.values()))
    # A group's name alone stands over the air between its columns, and shows in their labels.
    unseen = {
        a
        for a in unseen
        if not any(b.startswith(f"{a} ") for b in names[: headers.SAMPLE_ROWS]) or len(header) < 2
    }
    if unseen or any(len(name) > wording.LONGEST_TITLE for name in names):
        table.rows = [_line([("", name) for name in names], "names")]
    return table


def _captions(rows: Sequence[Row], remarks: list[str], *, has_rows: bool) -> list[TableLine]:
    """Of many lines above a table, the first and the last that read like a title are taken."""
    texts = [
        text
        for row in rows
        for text in (row.texts if row.cells[0].is_wide else [_JOINT.join(row.texts)])
    ]
    lines = [TableLine(text) for text in texts]
    if has_rows:
        for line in lines:
            line.role = wording.caption_role(line.text)
        for line in [line for line in lines if line.role in ("title", "lead_in")][1:-1]:
            line.role = ""
    return lines + [TableLine(text, role="unit") for text in remarks]


class _Writer:
    """Writes the body of one table."""

    def __init__(self, table: LabelledTable, body: Sequence[Row], is_sheet: bool, in_doubt: bool):
        self._labels, self._sections = table.labels, table.sections
        self._body, self._is_sheet = body, is_sheet
        sample = headers.full_rows(body, 0)
        self._left = min((row.cells[0].start for row in sample), default=0)
        self._has_columns = len(table.labels.names) > 1 or any(not row.is_lone for row in sample)
        self._is_form = self._in_doubt = False
        self._places: list[int] = []
        if body and not table.labels.names:
            full = [row for row in body if not row.is_lone]
            self._is_form = not in_doubt and forms.is_form(sample)
            self._places = column_places(full)
            # Two columns need no names: each value stands beside what it belongs to.
            needs_names = len(self._places) > 2 and len(full) > 1 and not self._is_form
            self._in_doubt = in_doubt or needs_names

    def lines(self) -> Iterator[TableLine]:
        body, sections = self._body, self._sections
        for at, row in enumerate(body, 1):
            if len(row.cells) == 1 and self._has_columns:
                following = body[at] if at < len(body) else None
                if is_section_row(row, following, self._left, is_sheet=self._is_sheet):
                    yield TableLine(row.cells[0].text, (0, 0), "section", sections.open(row))
                    continue
            line = self._labelled(row) if self._labels.names else self._unlabelled(row)
            if sections:
                line.level = sections.depth_of(row)
            yield line

    def _labelled(self, row: Row) -> TableLine:
        labels, first = self._labels, row.cells[0]
        cells = [(labels[cell.start, cell.end], cell.text) for cell in row.cells]
        if first.end > self._left + 1:
            # A note across the table, or `Total` beside its figure, is no value of those columns.
            is_across = row.is_lone and first.start <= self._left and self._has_columns
            is_beside = (
                first.start > self._left or labels[first.start, first.start + 1] != cells[0][0]
            )
            is_name = wording.is_total(first.text) or wording.is_field_name(first.text)
            if is_across or (is_beside and is_name):
                cells[0] = "", first.text
        return _line(cells)

    def _unlabelled(self, row: Row) -> TableLine:
        if self._is_form:
            return _line(
                [
                    (label_of(name) if len(name) <= wording.LONGEST_TITLE else f"{name} ", value)
                    for name, value in forms.fields_of(row)
                ]
            )
        role: Role = "in_doubt" if self._in_doubt else ""
        if row.is_lone and wording.kind_of(row.cells[0].text) == "text":
            return _line([("", row.cells[0].text)], role)
        cells, free, spare = [], 0, _MOST_EMPTY_PLACES
        for cell in row.cells:
            empty = min(max(0, bisect_left(self._places, cell.start) - free), spare)
            cells.append(("", "| " * empty + cell.text))
            free, spare = bisect_left(self._places, cell.start) + 1, spare - empty
        return _line(cells, role)


def _line(labelled: Iterable[tuple[str, str]], role: Role = "") -> TableLine:
    texts, cells, start = [], list[int](), 0
    for label, value in labelled:
        texts.append(text := label + value)
        cells += start, start + len(label)
        start += len(text) + len(_JOINT)
    return TableLine(_JOINT.join(texts), tuple(cells), role)
