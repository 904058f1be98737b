"""Which rows name the columns under them.

A header is known by its contrast with what follows: words or years over figures, or bold over
plain. Without any contrast, only custom speaks for the first row.
"""

import re
from collections import Counter
from collections.abc import Sequence

from cenote_pipeline.document.figures import Kind, kind_of
from cenote_pipeline.document.tables import forms
from cenote_pipeline.document.tables.cells import Placed, Row, column_places, full_rows, left_edge
from cenote_pipeline.document.tables.wording import (
    LONGEST_TITLE,
    OPENING_SIGNS,
    is_corner,
    is_field_name,
    is_footnote,
    is_only_unit,
    is_period,
)

_MOST_HEADER_ROWS = 6
_FIGURES_PER_WORD = 3
"""A column of figures may have a word now and then, such as `closed`."""
_LONGEST_GUESSED_NAME = 60
"""Characters, for a name that nothing but its place in the first row marks as one."""
_ADDRESS = re.compile(r"[\w.+-]++@[\w-]++\.[\w.]++|https?://\S++")
_DIGITS, _SHORT_WORD = re.compile(r"\d+"), re.compile(r"(?<![^\W\d])[^\W\d]{1,3}(?![^\W\d])")


def column_kind(cell: Placed, rows: Sequence[Row]) -> Kind:
    """What these rows hold in a cell's columns."""
    kinds: list[Kind] = []
    for row in rows:
        under = row.under(cell)
        if under and under[-1].text in OPENING_SIGNS:  # Its figure is in the next cell.
            under = row.under(Placed("", cell.start, under[-1].end + 1))
        kinds += [kind_of(other.text) for other in under]
    numbers, years = kinds.count("number"), kinds.count("year")
    figures = numbers + years + kinds.count("date")
    if kinds.count("text") * _FIGURES_PER_WORD > figures:
        return "text"
    if not figures:
        return "blank"
    # Some amounts look like years, but no year looks like an amount.
    return "number" if numbers * 2 >= figures else "year" if years else "date"


def names_figures(cell: Placed, rows: Sequence[Row]) -> bool:
    """Whether a cell is a word, a year or a date, in a column of figures of another kind."""
    if (kind := kind_of(cell.text)) in ("number", "blank"):
        return False
    return column_kind(cell, rows) not in (kind, "text", "blank")


def names_only_figures(cell: Placed, rows: Sequence[Row]) -> bool:
    """Whether a cell on its own stands over the one column of figures that these rows have."""
    if cell.start <= left_edge(rows) or is_only_unit(cell.text):
        return False
    has_one = all(sum(kind_of(text) != "blank" for text in row.texts) <= 2 for row in rows)
    return has_one and names_figures(cell, rows)


def header_end(rows: Sequence[Row], end: int, *, is_sheet: bool) -> int:
    """Where a header ends that reaches at least to before `end`: its names may be stacked."""
    last = min(end + _MOST_HEADER_ROWS - 1, len(rows) - 1)
    while end < last and not (is_sheet and rows[end].follows_gap) and _adds_names(rows, end):
        end += 1
    return end


def is_header(header: Sequence[Row], body: Sequence[Row], *, is_sheet: bool) -> bool:
    """Whether rows that the file does not mark as a header are one, given a sample of the body."""
    top = header[0]
    if not body or forms.has_filled_fields(top) or is_footnote(top.cells[0].text):
        return False
    if all(row.is_lone for row in header):
        return names_only_figures(header[-1].cells[0], body)
    if top.is_all_bold and not body[0].is_bold and not top.has_amounts:
        return any(len(text) <= LONGEST_TITLE for text in top.texts)
    if len(header) == 1 and forms.is_form([top, *body]):
        return False
    if top.is_bold and not any(row.is_bold for row in body[:2]):
        # Bold amounts beside a name are a total that was put first.
        return not top.has_amounts or top.cells[0].start > left_edge(body) or _counts_up(top)
    if not _could_be_names(top, body):
        return False
    if any(names_figures(cell, body) for row in header for cell in row.cells):
        return True
    return not body[0].is_lone and (len(header) > 1 or _is_header_by_custom(top, body, is_sheet))


def is_misaligned(header: Sequence[Row], body: Sequence[Row]) -> bool:
    """Whether the names do not line up with the columns that most rows fill."""
    names = header[-1]
    uses = Counter((cell.start, cell.end) for row in body for cell in row.cells[1:])
    full = [Placed("", *span) for span, count in uses.items() if count * 2 > len(body)]
    for cell in full:
        over = names.under(cell)
        if len(over) > 1 and (over[0].start < cell.start or over[-1].end > cell.end):
            return True
    idle = [name for name in names.cells if not any(row.under(name) for row in body)]
    nameless = [cell for cell in full if idle and not any(row.under(cell) for row in header)]
    if len(idle) > 1 and len(nameless) > 1:
        return True
    return any(a.end == b.start or b.end == a.start for a in idle for b in nameless)


def _adds_names(rows: Sequence[Row], at: int) -> bool:
    """Whether the row under a header's rows so far is one more of them."""
    above, row = rows[at - 1], rows[at]
    first = row.cells[0]
    if row.is_lone and is_only_unit(first.text):
        return True
    is_spanned = any(cell.is_from_above for cell in row.cells)
    if row.has_amounts and not (row.is_bold and (is_spanned or above.is_lone)):
        return False
    if is_spanned:
        return True
    body = full_rows(rows, at + 1)
    left = left_edge(body)
    if row.is_lone and first.start <= left:
        return False
    is_marked = row.is_bold and not body[0].is_bold
    is_wider = len(row.cells) > len(above.cells)
    if any(len(row.under(cell)) > 1 for cell in above.cells if cell.is_wide):
        if first.start > left or is_marked or (above.is_lone and _could_be_names(row, body)):
            return True
        return any(names_figures(cell, body) for cell in row.cells[1:])
    if is_marked and above.is_bold and is_wider:
        return True
    # Words over figures are a row such as `Oban | closed | closed`, if it has a name of its own.
    names = [cell for cell in row.cells if cell.start > left and kind_of(cell.text) != "blank"]
    if not names or not all(names_figures(cell, body) for cell in names):
        return False
    is_nameless = first.start > left or is_corner(first.text) or names_figures(first, body)
    is_under_groups = above.cells[0].start > left or is_corner(above.cells[0].text)
    are_years = len(names) > 1 and all(is_period(cell.text) for cell in names)
    return is_nameless or is_marked or (is_under_groups and (is_wider or are_years))


def _is_header_by_custom(top: Row, body: Sequence[Row], is_sheet: bool) -> bool:
    """For plain words over plain words."""
    if any(_resembles_values(cell, body) for cell in top.cells):
        return False
    if is_sheet:
        return True
    if len(set(top.texts)) * 2 <= len(top.cells):
        return False
    if any(len(text) > _LONGEST_GUESSED_NAME or is_field_name(text) for text in top.texts):
        return False
    if top.cells[0].is_bold and not top.is_bold:  # The names run down the side.
        return False
    if len(top.cells) > 2 or top.cells[0].start > left_edge(body):
        return True
    # Two columns of words are as often terms with their meanings, from the first row on.
    is_named = forms.names_values(top) or _differs_from_values(top.cells[-1], body)
    return is_named and len(column_places([top, *body])) == 2


def _counts_up(row: Row) -> bool:
    figures = [text for text in row.texts if kind_of(text) == "number"]
    return len(figures) > 2 and figures == [str(n + 1) for n in range(len(figures))]


def _could_be_names(row: Row, body: Sequence[Row]) -> bool:
    """Names are words, or years, dates or 1, 2, 3 over values of another kind."""
    texts = row.texts
    if all(len(text) > LONGEST_TITLE for text in texts) or any(map(_ADDRESS.fullmatch, texts)):
        return False
    if _counts_up(row):
        kinds = [(kind_of(cell.text), column_kind(cell, body)) for cell in row.cells]
        return row.cells[0].start > left_edge(body) or any("text" in pair for pair in kinds)
    periods = [cell for cell in row.cells if kind_of(cell.text) in ("year", "date")]
    if periods and all(column_kind(c, body) in (kind_of(c.text), "blank") for c in periods):
        return False
    return not row.has_amounts


def _resembles_values(cell: Placed, body: Sequence[Row]) -> bool:
    """Whether it comes again in its column, or has the form of everything under it."""
    text = cell.text
    if kind_of(text) == "blank":
        return text not in ("%", "$", "?", "*")
    values = [(other.text, row) for row in body for other in row.under(cell)]
    if repeats := [row for value, row in values if value == text]:
        return not any(row.follows_gap for row in repeats)  # After a gap, it is the header again.
    if not values:
        return False
    if is_period(text) and all(is_period(value) for value, _ in values):
        return True
    opening = text.split()[:2]
    if len(opening) > 1 and all(value.split()[:2] == opening for value, _ in values):
        return True
    return bool(_DIGITS.search(text)) and all(_shape(value) == _shape(text) for value, _ in values)


def _differs_from_values(cell: Placed, body: Sequence[Row]) -> bool:
    """Whether it is a word or two with a capital, and all under it is one other kind of thing."""

    def look(text: str) -> str:
        if _DIGITS.search(text):
            return "figure"
        return "phrase" if len(text.split()) > 2 else "word" if text.islower() else "name"

    looks = {look(other.text) for row in body for other in row.under(cell)}
    return look(cell.text) == "name" and len(looks) == 1 and looks != {"name"}


def _shape(text: str) -> str:
    """The same for codes and measures of one kind, such as `AB-12` and `C-7`."""
    return _DIGITS.sub("9", _SHORT_WORD.sub("a", text))
