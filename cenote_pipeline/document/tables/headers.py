"""Which rows name the columns under them.

A header is known by its contrast with what follows: words or years over figures, or bold over
plain. Without any contrast, only custom speaks for the first row.
"""

import re
from collections import Counter
from collections.abc import Sequence

from cenote_pipeline.document.tables import forms
from cenote_pipeline.document.tables.cells import Placed, Row, column_places
from cenote_pipeline.document.tables.wording import (
    LONGEST_TITLE,
    Kind,
    introduces_periods,
    is_field_name,
    is_only_unit,
    is_period,
    kind_of,
)

SAMPLE_ROWS = 20
"""How many rows are looked at to learn what a column holds."""
_MOST_HEADER_ROWS = 6
_FIGURES_PER_WORD = 3
"""A column of figures may have a word now and then, such as `closed`."""
_LONGEST_GUESSED_NAME = 60
"""Characters, for a name that nothing but its place in the first row marks as one."""
_ADDRESS = re.compile(r"[\w.+-]++@[\w-]++\.[\w.]++|https?://\S++")
_DIGITS, _LETTERS = re.compile(r"\d+"), re.compile(r"[^\W\d]+")


def full_rows(rows: Sequence[Row], start: int) -> list[Row]:
    """A sample from `start` on, without titles and section rows."""
    sample = rows[start : start + SAMPLE_ROWS]
    return [row for row in sample if not row.is_lone] or list(sample)


def column_kind(cell: Placed, rows: Sequence[Row]) -> Kind:
    """What these rows hold in a cell's columns."""
    kinds = Counter(kind_of(other.text) for row in rows for other in row.under(cell))
    figures = kinds["number"] + kinds["year"] + kinds["date"]
    if kinds["text"] * _FIGURES_PER_WORD > figures:
        return "text"
    if not figures:
        return "blank"
    # Some amounts look like years, but no year looks like an amount.
    return "number" if kinds["number"] * 2 >= figures else "year" if kinds["year"] else "date"


def names_figures(cell: Placed, rows: Sequence[Row]) -> bool:
    """Whether a cell is a word, a year or a date, in a column of figures of another kind."""
    kind = kind_of(cell.text)
    return kind not in ("number", "blank") and column_kind(cell, rows) not in (
        kind,
        "text",
        "blank",
    )


def names_only_figures(cell: Placed, rows: Sequence[Row]) -> bool:
    """Whether a cell on its own stands over the one column of figures that these rows have."""
    is_beside = cell.start > min(row.cells[0].start for row in rows)
    has_one = all(len([c for c in row.cells if kind_of(c.text) != "blank"]) <= 2 for row in rows)
    return is_beside and has_one and not is_only_unit(cell.text) and names_figures(cell, rows)


def has_amounts(row: Row) -> bool:
    return any(kind_of(cell.text) == "number" for cell in row.cells)


def header_end(rows: Sequence[Row], end: int, *, is_sheet: bool) -> int:
    """Where a header ends that reaches at least to before `end`: its names may be stacked."""
    last = min(end + _MOST_HEADER_ROWS - 1, len(rows) - 1)
    while end < last and not (is_sheet and rows[end].follows_gap) and _adds_names(rows, end):
        end += 1
    return end


def is_header(header: Sequence[Row], body: Sequence[Row], *, is_sheet: bool) -> bool:
    """Whether rows that the file does not mark as a header are one, given a sample of the body."""
    top = header[0]
    if not body or forms.has_filled_fields(top):
        return False
    if all(row.is_lone for row in header):
        return names_only_figures(header[-1].cells[0], body)
    if top.is_bold and top.cells[0].is_bold and not body[0].is_bold and not has_amounts(top):
        return any(len(text) <= LONGEST_TITLE for text in top.texts)
    if forms.is_form([top, *body]) and len(header) == 1:
        return False
    if top.is_bold and not any(row.is_bold for row in body[:2]):
        return not has_amounts(top) or not _has_row_name(top, body) or _counts_up(top)
    if not _could_be_names(top, body):
        return False
    if len(header) > 1 or any(names_figures(cell, body) for cell in top.cells):
        return True
    if any(_resembles_values(cell, body) for cell in top.cells):
        return False
    if is_sheet:
        return True
    if any(len(text) > _LONGEST_GUESSED_NAME or is_field_name(text) for text in top.texts):
        return False
    # Two columns of words are as often terms with their meanings, from the first row on.
    return (
        len(column_places([top, *body])) > 2
        or forms.names_values(top)
        or _differs_from_values(top.cells[-1], body)
    )


def is_misaligned(header: Sequence[Row], body: Sequence[Row]) -> bool:
    """Whether names stand over empty columns while full columns beside them have no name."""
    idle = [name for name in header[-1].cells if not any(row.under(name) for row in body)]
    if not idle:
        return False
    uses = Counter((cell.start, cell.end) for row in body for cell in row.cells[1:])
    full = [Placed("", *span) for span, count in uses.items() if count * 2 > len(body)]
    nameless = [cell for cell in full if not any(row.under(cell) for row in header)]
    if len(idle) > 1 and len(nameless) > 1:
        return True
    return any(a.end == b.start or b.end == a.start for a in idle for b in nameless)


def _adds_names(rows: Sequence[Row], at: int) -> bool:
    """Whether the row under a header's rows so far is one more of them."""
    above, row, body = rows[at - 1], rows[at], full_rows(rows, at + 1)
    first, left = row.cells[0], min(other.cells[0].start for other in body)
    if row.is_lone and is_only_unit(first.text):
        return True
    is_spanned = any(cell.is_from_above for cell in row.cells)
    if has_amounts(row) and not (row.is_bold and (is_spanned or above.is_lone)):
        return False
    if is_spanned:
        return True
    if row.is_lone and first.start <= left:
        return False
    is_corner_open = first.start > left or above.cells[0].start > left or is_corner(first.text)
    is_divided = any(len(row.under(cell)) > 1 for cell in above.cells if cell.is_wide)
    is_marked = row.is_bold and not body[0].is_bold
    if is_divided and ((is_corner_open and first.start > left) or is_marked):
        return True
    if above.is_lone and is_divided and above.cells[0].start > left:
        return _could_be_names(row, body)
    if is_marked and above.is_bold and len(row.cells) > len(above.cells):
        return True
    names = [cell for cell in row.cells if cell.start > left and kind_of(cell.text) != "blank"]
    over_figures = sum(names_figures(cell, body) for cell in names)
    if is_divided and over_figures:
        return True
    if not names or over_figures < len(names):
        return False
    is_years = len(names) > 1 and all(is_period(cell.text) for cell in names)
    is_corner_open &= first.start > left or len(row.cells) > len(above.cells) or is_years
    return is_corner_open or is_marked or names_figures(first, body)


def is_corner(text: str) -> bool:
    """Whether a header's first cell speaks of the other columns, and names none of its own."""
    return is_only_unit(text) or introduces_periods(text)


def _has_row_name(row: Row, body: Sequence[Row]) -> bool:
    """A bold row of amounts with a name of its own is a total that was put first."""
    return row.cells[0].start <= min(other.cells[0].start for other in body)


def _counts_up(row: Row) -> bool:
    figures = [text for text in row.texts if kind_of(text) == "number"]
    return len(figures) > 2 and figures == [str(n + 1) for n in range(len(figures))]


def _could_be_names(row: Row, body: Sequence[Row]) -> bool:
    """Names are words, or years, dates or 1, 2, 3 over values of another kind."""
    texts = row.texts
    if all(len(text) > LONGEST_TITLE for text in texts) or any(map(_ADDRESS.fullmatch, texts)):
        return False
    kinds = [(kind_of(cell.text), column_kind(cell, body)) for cell in row.cells]
    if _counts_up(row):
        return not _has_row_name(row, body) or any("text" in pair for pair in kinds)
    periods = [(kind, under) for kind, under in kinds if kind in ("year", "date")]
    if periods and all(under in (kind, "blank") for kind, under in periods):
        return False
    return not has_amounts(row)


def _resembles_values(cell: Placed, body: Sequence[Row]) -> bool:
    """Whether it comes again in its column, or is a code or a measure like all those under it."""
    values = [other.text for row in body for other in row.under(cell)]
    if kind_of(cell.text) == "blank":
        return cell.text not in ("%", "$", "?", "*")
    if cell.text in values:
        return not any(row.cells[0].text == cell.text and row.follows_gap for row in body)
    has_digit = _DIGITS.search(cell.text) is not None
    return has_digit and set(map(_shape, values)) == {_shape(cell.text)}


def _differs_from_values(cell: Placed, body: Sequence[Row]) -> bool:
    """Whether it is a word or two with a capital, and all under it is something else."""

    def look(text: str) -> str:
        if _DIGITS.search(text):
            return "figure"
        return "phrase" if len(text.split()) > 2 else "word" if text.islower() else "name"

    looks = {look(other.text) for row in body for other in row.under(cell)}
    return look(cell.text) == "name" and len(looks) == 1 and looks != {"name"}


def _shape(text: str) -> str:
    return _DIGITS.sub("9", _LETTERS.sub("a", text))
