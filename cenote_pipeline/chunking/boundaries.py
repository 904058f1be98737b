"""Where running text can be cut: between sentences, clauses, words and graphemes.

A finder gives the offsets, in order and strictly between `start` and `end`, at which a new piece
may begin. An offset lies before a space rather than after it, because tokenizers join a space to
the next word, and the counts of such pieces add up to the count of the whole.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby
from typing import Any

Finder = Callable[[str, int, int], Sequence[int]]

_ABBREVIATIONS = (
    "Mr Mrs Ms Dr Prof Sr Sra Jr St Mt Gen Col Lt Capt Sgt Rev Hon Sen Rep Gov Mme Mlle Messrs "
    "vs v cf viz al ca approx incl excl resp Dept dept Univ Ave "
    "bzw ggf vgl usw evtl inkl Hr Fr т ул им см рис стр κ π δηλ डॉ प्रो د"
)
# These are words too, or end a sentence as often as not, so what follows them decides.
_BEFORE_NUMBERS = (
    "No no Nos Nr Fig fig Figs Eq eq Vol vol Sec sec Art art Ch ch para p pp Ref ref Tab Abs "
    "Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec"
)
_BEFORE_LOWER_CASE = "etc Inc inc Ltd ltd Co co Corp corp Bros est min max sp spp ft lb oz"
_MONTHS = "Januar|Februar|März|April|Mai|Juni|Juli|August|September|Oktober|November|Dezember"
_LONGEST_WORD = 30
_LONG_RUN, _STRIDE = 4096, 16
_CLOSERS = r"""["'”’»)\]」』）】]*+(?>(?:\[\d{1,3}\])*)"""


def _after_none_of(words: str) -> str:
    """Look-behinds have a fixed width, so there is one for each length of word."""
    lengths = groupby(sorted(words.split(), key=len), key=len)
    return "".join(rf"(?<!\b(?:{'|'.join(group)})\.)" for _, group in lengths)


_FULL_STOP = (
    r"(?<![\s(.][A-ZА-ЯΑ-Ω]\.)(?<!^[A-Z]\.)(?<!\.[^\W\d]\.)"  # initials, e.g., U.S.
    r"(?<!^\w\.)(?<!^\d\d\.)(?<!^\d\d\d\.)(?<!  \w\.)(?<!  \d\d\.)(?<!\.\.)"  # list markers, dots
    rf"(?!(?<=\d\.) (?:{_MONTHS})\b)(?!(?<= \w\.) \w\.)"  # 3. Mai, z. B.
    rf"{_after_none_of(_ABBREVIATIONS)}"
    rf"(?:(?!\s+[\d(])|{_after_none_of(_BEFORE_NUMBERS)})"
    rf"(?:(?!\s+[a-z(\d])|{_after_none_of(_BEFORE_LOWER_CASE)})"
)
_SENTENCE_END = re.compile(
    # Opening with one set of characters lets the engine skip everything else quickly.
    r"[.!?;…؟۔।॥։።။។。！？｡](?:"
    rf"(?<=\.)(?={_CLOSERS}\s){_FULL_STOP}{_CLOSERS}"
    rf"|(?<=[!?…]){_CLOSERS}(?=\s++[^a-z])"
    rf"|(?<=[!?])(?=\s|[ぁ-鿿])"
    rf"|(?<=[Ά-ώ];){_CLOSERS}(?=\s)"  # the Greek question mark
    rf"|(?<=[؟۔।॥։።။។。！？｡])[。！？!?]*+{_CLOSERS})",
    re.MULTILINE,
)
_CLAUSE_END = re.compile(r"[,;:)—–،؛·](?=\s)|[，、；：]")
_WORD_END = re.compile(r"\S(?=\s)")
_SYMBOL_END = re.compile(r"[/\\,;&|+=_.)\]}>\-\u200b](?=[^\W_]|[\"'(\[{<])")


def ends_of(pattern: re.Pattern[str]) -> Finder:
    def find(text: str, start: int, end: int) -> list[int]:
        ends = [match.end() for match in pattern.finditer(text, start, end)]
        return ends[:-1] if ends and ends[-1] == end else ends

    return find


sentences = ends_of(_SENTENCE_END)
clauses = ends_of(_CLAUSE_END)
words = ends_of(_WORD_END)
symbols = ends_of(_SYMBOL_END)
lines = ends_of(re.compile(r"\n(?=[^\S\n]*+\S)"))
blank_lines = ends_of(re.compile(r"\n[^\S\n]*+\n(?=[^\S\n]*+\S)"))
unwrapped_lines = ends_of(re.compile(r"\n(?=[^\S\n]*+[^\sa-zß-ÿа-яά-ώ])"))


def code_points(text: str, start: int, end: int) -> Sequence[int]:
    return range(start + 1, end)


def graphemes(text: str, start: int, end: int) -> Sequence[int]:
    if text[start:end].isascii():
        return code_points(text, start, end)
    return [match.end() for match in _grapheme().finditer(text, start, end)][:-1]


def some_graphemes(text: str, start: int, end: int) -> list[int]:
    """A thinned choice in a long run without spaces, where weighing them all would be slow.

    Each is at the highest character a little way on, so that after an edit the choice soon falls
    back into step.
    """
    if end - start < _LONG_RUN:
        return []
    every, chosen = graphemes(text, start, end), [start]
    while (ahead := chosen[-1] + _STRIDE) + _STRIDE < end:
        window = text[ahead : ahead + _STRIDE]
        at = bisect_left(every, ahead + window.index(max(window)))
        if at == len(every):
            break
        chosen.append(every[at])
    return chosen[1:]


def words_then_graphemes(text: str, start: int, end: int) -> list[int]:
    """Words, and the graphemes of the last one."""
    found = words(text, start, end)
    return [*found, *graphemes(text, found[-1] + 1 if found else start, end)]


def words_or_graphemes(text: str, start: int, end: int) -> Sequence[int]:
    """Words, unless the span ends in a long stretch without spaces, as Chinese does."""
    found = words(text, start, end)
    is_spaced = end - (found[-1] if found else start) < _LONGEST_WORD
    return found if is_spaced else words_then_graphemes(text, start, end)


def among(offsets: Sequence[int]) -> Finder:
    """A finder of offsets that are known already."""
    return lambda _, start, end: offsets[bisect_right(offsets, start) : bisect_left(offsets, end)]


def trim(text: str, start: int, end: int) -> tuple[int, int]:
    """A span without white space at its ends, except for the indentation of a line."""
    while end > start and text[end - 1].isspace():
        end -= 1
    if start == end or not text[start].isspace():
        return start, end
    first = start + 1
    while text[first].isspace():
        first += 1
    line = text.rfind("\n", max(start - 1, 0), first) + 1
    return (line if line or not start else first), end


@cache
def _grapheme() -> Any:
    import regex

    # Flags come first because \X takes quadratic time on a run of them.
    return regex.compile(r"\p{Regional_Indicator}{2}(?![\p{M}\u200d])|\X")
