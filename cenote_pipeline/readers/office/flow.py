"""What documents and slides are made of, kept as a tree until it is written to the builder.

A paragraph reads differently in a table cell or a note, and a table may turn out to be mere
page layout, so a reader cannot write either as it meets it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from cenote_pipeline.document.builder import DocumentBuilder
from cenote_pipeline.document.column_names import could_be_names, is_form
from cenote_pipeline.document.labelled_rows import Cell, spanned_rows
from cenote_pipeline.document.model import Reason

# Contracts put whole clauses in heading styles, for the sake of the numbers.
_LONGEST_HEADING = 200
_LONGEST_BOLD_HEADING = 80
_SENTENCE_ENDS = (".", ",", ";", ":", "!", "。")
_FIXED_WIDTH = re.compile(r"courier|consol|menlo|monaco|\bmono\b|\bcode\b", re.IGNORECASE)
_SENTENCE = re.compile(r"[^\W\d][^{}<>=_#\n]{40,}\.\s*")
_CODE_STYLE = re.compile(r"(source ?)?code( ?(block|listing|sample))?|(html )?preformatted( text)?")


@dataclass
class Text:
    """A paragraph. `heading` is its level and `depth` its depth in a list; 0 means none."""

    text: str
    heading: int = 0
    marker: str = ""
    depth: int = 0
    is_title: bool = False
    is_code: bool = False
    is_bold: bool = False
    size: float = 0

    @property
    def marked(self) -> str:
        return f"{self.marker} {self.text}".strip()


@dataclass
class Aside:
    """A footnote's text, which follows the paragraph or the table that has its mark."""

    text: str


@dataclass
class Omitted:
    """Text that is recorded as a removal."""

    text: str
    reason: Reason = "boilerplate"


@dataclass
class Box:
    """A table cell."""

    items: list["Item"] = field(default_factory=list)
    rows: int = 1
    columns: int = 1


@dataclass
class Table:
    """Rows without the places that a span covers. `header_rows` is 0 where the file is silent."""

    rows: list[list[Box]]
    header_rows: int = 0


Item = Text | Aside | Omitted | Table


def write(builder: DocumentBuilder, items: Iterable[Item]) -> None:
    for is_code, run in groupby(items, lambda item: isinstance(item, Text) and item.is_code):
        if is_code:
            builder.code("\n".join(item.text for item in run if isinstance(item, Text)))
        else:
            for item in run:
                _write_item(builder, item)


def flatten(items: Iterable[Item]) -> str:
    """The items on one line, as in a table cell."""
    parts = []
    for item in items:
        if isinstance(item, Text):
            parts.append(item.marked if item.text or item.marker != "-" else "")
        elif isinstance(item, Table):
            rows = spanned_rows(*_laid_out(item))
            parts.append("; ".join(row.text.replace(" | ", ", ") for row in rows if row.text))
    return " ".join(filter(None, parts))


def unframed(table: Table) -> list[Item]:
    """The table, or its contents where it only frames them: one column, or whole sections."""
    boxes = [box for row in table.rows for box in row]
    is_one_column = all(len(row) <= 1 for row in table.rows) and not table.header_rows
    is_one_row = len(table.rows) == 1 and any(len(box.items) > 2 for box in boxes)
    if is_one_column or is_one_row or any(map(_holds_section, boxes)):
        return [item for box in boxes for item in box.items]
    return [table]


def floating(items: Iterable[Item]) -> list[Item]:
    """The items of a text box, whose bold lines are labels and head no section of the document."""
    return [replace(item, is_bold=False) if isinstance(item, Text) else item for item in items]


def mark_code(text: Text, style_names: Sequence[str], fonts: Sequence[str]) -> None:
    """Mark a paragraph as code if its style is named so or all of it is in a fixed-width font."""
    if not text.heading and not text.marker:
        is_fixed = bool(fonts) and all(map(_FIXED_WIDTH.search, fonts))
        is_fixed = is_fixed and not _SENTENCE.fullmatch(text.text)
        text.is_code = is_fixed or any(map(_CODE_STYLE.fullmatch, style_names))


def outlined(items: Sequence[Item]) -> list[Item]:
    """A document's items with its title above its headings, or bold lines for lack of headings."""
    texts = [item for item in items if isinstance(item, Text) and item.text.strip()]
    _unmark_typewriter_text(items)
    if not any(text.heading for text in texts):
        _promote_bold_lines(texts)
    result: list[Item] = []
    shift = 0
    for item in items:
        if isinstance(item, Text) and item.is_title and item.text.strip():
            shift, item = 1, replace(item, heading=1)
        elif isinstance(item, Text) and item.heading:
            item = replace(item, heading=item.heading + shift)
        result.append(item)
    return result


def _unmark_typewriter_text(items: Sequence[Item]) -> None:
    """A document that is nearly all in a fixed-width font is typewritten prose, not code."""
    texts = [item for item in items if isinstance(item, Text) and not item.heading]
    prose = sum(len(text.text) for text in texts if not text.is_code)
    if prose * 20 < sum(len(text.text) for text in texts):
        for text in texts:
            text.is_code = False


def _promote_bold_lines(texts: list[Text]) -> None:
    lines = [
        text
        for text in texts
        if text.is_bold
        and not (text.is_code or text.marker == "-")
        and len(text.text) <= _LONGEST_BOLD_HEADING
        and "\n" not in text.text.strip()
        and not text.text.rstrip().endswith(_SENTENCE_ENDS)
    ]
    if len(lines) > sum(not text.is_bold for text in texts) + 1:
        return
    sizes = sorted({line.size for line in lines}, reverse=True)
    for line in lines:
        if line is not texts[-1]:
            line.heading = sizes.index(line.size) + max(line.depth, 1)


def _holds_section(box: Box) -> bool:
    texts = [item for item in box.items if isinstance(item, Text) and item.text.strip()]
    return any(text.heading for text in texts[:-1]) and not texts[-1].heading and len(texts) > 2


def _write_item(builder: DocumentBuilder, item: Item) -> None:
    match item:
        case Omitted():
            builder.remove(item.text, item.reason)
        case Aside():
            builder.paragraph(item.text)
        case Table():
            builder.spanned_table(*_laid_out(item))
            write(builder, _set_aside(item))
        case Text() if item.heading and item.text.strip() and len(item.text) <= _LONGEST_HEADING:
            builder.heading(item.text if item.marker == "-" else item.marked, item.heading)
        case Text() if item.depth:
            builder.list_item(item.text, item.marker, item.depth)
        case Text():
            builder.paragraph(item.marked)


def _set_aside(table: Table) -> Iterator[Item]:
    for item in (item for row in table.rows for box in row for item in box.items):
        if isinstance(item, Table):
            yield from _set_aside(item)
        elif not isinstance(item, Text):
            yield item


def _laid_out(table: Table) -> tuple[list[list[Cell]], int]:
    cells = [[Cell(flatten(b.items), b.rows, b.columns) for b in row] for row in table.rows]
    return cells, _header_rows(table, [[cell.text for cell in row] for row in cells])


def _header_rows(table: Table, texts: list[list[str]]) -> int:
    """Few authors mark a header, so the first row is one unless it looks like data."""
    rows = table.rows
    top = next((i for i, row in enumerate(rows) if len(row) > 1 and any(texts[i])), 0)
    if top < table.header_rows < len(rows):
        return table.header_rows
    if len(rows) - top < 2 or is_form(texts[top:]) or _has_bold_side(rows[top:]):
        return 0
    has_list = any(sum(isinstance(i, Text) and i.depth > 0 for i in b.items) > 1 for b in rows[top])
    is_bold = all(map(_is_bold, rows[top][1:])) and not any(map(_is_bold, rows[top + 1][1:]))
    if has_list or not (is_bold or could_be_names(texts[top], texts[top + 1])):
        return 0
    height = max((box.rows for box in rows[top]), default=1)
    if height == 1 and len(rows) - top > 2 and len(rows[top + 1]) > len(rows[top]):
        is_marked = not texts[top + 1][0] or all(map(_is_bold, rows[top + 1]))
        height += is_marked and could_be_names(texts[top + 1], texts[top + 2])
    return top + height if top + height < len(rows) else 0


def _has_bold_side(rows: list[list[Box]]) -> bool:
    pairs = [row for row in rows if len(row) > 1]
    return len(rows[0]) in (2, 4) and all(_is_bold(r[0]) and not _is_bold(r[1]) for r in pairs)


def _is_bold(box: Box) -> bool:
    texts = [item for item in box.items if isinstance(item, Text) and item.text.strip()]
    return bool(texts) and all(text.is_bold for text in texts)
