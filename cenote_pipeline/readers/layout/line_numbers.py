"""The numbers that pleadings, transcripts and drafts print beside their lines."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from cenote_pipeline.readers.layout.page import Box, Line

_FEWEST = 5
_FEWEST_ON_RULED_PAPER, _FEWEST_BLANK = 20, 3
_STEPS = (1, 2, 5, 10)
_LONGEST_NUMBER = 4  # digits
_SAME_COLUMN, _HEADER_ROOM = 1, 2.5  # ems
_RUNNING_ON = 0.25  # of the lines beside the numbers
_WORDS_OF_PROSE = 5


def line_numbers(pieces: list[Line], rules: Sequence[Box]) -> list[Line]:
    """Those of the pieces that count the lines, in the left or the right margin."""
    numbers = [p for p in pieces if len(p.text) <= _LONGEST_NUMBER and p.text.isdecimal()]
    if len(numbers) < _FEWEST:
        return []
    found = []
    columns = list(_outer_columns(numbers))
    counted = {number for column in columns for number in column}
    for column in columns:
        top, bottom = column[0].top - _HEADER_ROOM * column[0].size, column[-1].bottom
        others = [p for p in pieces if top < p.y < bottom and p not in counted]
        is_left = all(p.left >= column[-1].right for p in others)
        is_right = all(p.right <= column[-1].left for p in others)
        across = [r for r in rules if top < r.y < bottom and r.left < column[0].x < r.right]
        is_ruled = 2 * len(across) > len(column)  # These number the rows of a table.
        if (is_left or is_right) and not is_ruled and _counts_lines(column, others):
            found += column
    return found


def _outer_columns(numbers: list[Line]) -> Iterator[list[Line]]:
    """The leftmost and the rightmost numbers, from the top, if they count up in even steps."""
    left, right = min(numbers, key=lambda p: p.x), max(numbers, key=lambda p: p.x)
    for outer in [left, right] if right.x - left.x >= 2 * _SAME_COLUMN * left.size else [left]:
        column = [p for p in numbers if abs(p.x - outer.x) < _SAME_COLUMN * outer.size]
        column.sort(key=lambda piece: piece.top)
        steps = [int(b.text) - int(a.text) for a, b in pairwise(column)]
        if steps and steps[-1] != steps[0]:  # The page's own number may stand under them.
            del column[-1], steps[-1]
        if len(column) >= _FEWEST and len(set(steps)) == 1 and steps[0] in _STEPS:
            yield column


def _counts_lines(column: list[Line], others: list[Line]) -> bool:
    """The rows of a table and the items of a list are numbered too, but no sentence runs on."""
    beside = [[p for p in others if p.top < number.y < p.bottom] for number in column]
    texts = [min(row, key=lambda piece: piece.left).text for row in beside if row]
    run_on = sum(text[0].islower() and len(text.split()) >= _WORDS_OF_PROSE for text in texts)
    # In a list, all the items start alike. In prose, a sentence ends now and then.
    is_list = all(text[0].islower() and ". " not in text for text in texts)
    if texts and run_on >= _RUNNING_ON * len(texts) and not is_list:
        return True
    pitches = [b.top - a.top for a, b in pairwise(column)]
    is_even = max(pitches) - min(pitches) < median(pitches) / 10
    is_ruled_paper = len(column) >= _FEWEST_ON_RULED_PAPER and column[0].text == "1" and is_even
    return is_ruled_paper and len(column) - len(texts) >= _FEWEST_BLANK
