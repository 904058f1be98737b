"""CSV and TSV, with whatever delimiter they really have."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from io import StringIO

from cenote_pipeline.extraction.grid import Grid, write_grid
from cenote_pipeline.model import Document
from cenote_pipeline.settings import Settings
from cenote_pipeline.structure.builder import DocumentBuilder

# On a tie the earlier wins: a comma is the likeliest of these to be part of a value.
_DELIMITERS = "\t;|,"
_SAMPLE_CHARACTERS = 1 << 16
_MOST_TITLE_ROWS = 5
_DECLARATION = re.compile(r'"?sep=([^"\n])"?[,;\t]*\n', re.IGNORECASE)
_LONGEST_FIELD = 2**31 - 1
# How a spreadsheet is told to keep a number's leading zeros.
_AS_TEXT = re.compile(r'="([^"]*)"')


def read_delimited(text: str, content_type: str, settings: Settings) -> Document:
    """Decoded CSV or TSV as labelled rows, under any title that stands above the header."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_FIELD))
    text = re.sub("\r\r\n|\r\n?", "\n", text.removeprefix("\ufeff"))
    if declared := _DECLARATION.match(text):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        delimiter = _delimiter(text, "\t" if content_type == "tsv" else ",")
    grid = Grid()
    for number, record in enumerate(_records(text, delimiter)):
        grid.add_row(number, map(_value, record) if '="' in "".join(record) else record)
    builder = DocumentBuilder()
    write_grid(builder, grid, title_level=1)
    return builder.build(content_type)


def _delimiter(text: str, usual: str) -> str:
    """The one that cuts the most records into the same number of fields."""
    sample = text[:_SAMPLE_CHARACTERS]

    def score(delimiter: str) -> tuple[int, bool]:
        records = csv.reader(StringIO(sample), delimiter=delimiter, skipinitialspace=True)
        widths = Counter(len(record) for record in records if record)
        uncut = widths.pop(1, 0)
        if delimiter != usual and uncut > _MOST_TITLE_ROWS + widths.total():
            return 0, False
        return max(((count, width > 2) for width, count in widths.items()), default=(0, False))

    best = max(_DELIMITERS, key=score)
    return best if score(best)[0] else usual


def _records(text: str, delimiter: str) -> Iterator[list[str]]:
    """The records. A quote that is never closed costs its own line, not the rest of the file."""
    lines, start = StringIO(text).readlines(), 0
    while start < len(lines):
        rest = (lines[index] for index in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        done = 0
        try:
            for record in reader:
                done = reader.line_num
                yield record
            return
        except csv.Error:
            yield _loose_record(lines[start + done].rstrip("\n"), delimiter)
            start += done + 1


def _loose_record(line: str, delimiter: str) -> list[str]:
    """A line whose quotes break the rules. Only those around a whole field count."""
    mark = re.escape(delimiter)
    pattern = f'{mark} *(?:"((?:[^"]|"")*)" *(?={mark}|$)|([^{mark}]*))'
    fields = re.finditer(pattern, delimiter + line)
    return [field[2] if field[1] is None else field[1].replace('""', '"') for field in fields]


def _value(cell: str) -> str:
    return kept[1] if (kept := _AS_TEXT.fullmatch(cell)) else cell
