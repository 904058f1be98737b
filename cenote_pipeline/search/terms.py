"""The words of a text, for keyword search in any script.

A term is a word's stem behind its language, as `en:cross`. So a question, whose language is not
known, is stemmed for each document as that document was.
"""

import unicodedata
from collections.abc import Callable, Iterable
from functools import cache

import polars as pl
import Stemmer  # type: ignore[import-not-found]

Word = tuple[str, ...]
"""A word of a question, as its term in each language."""

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[{_UNSPACED}]|[\p{{L}}\p{{N}}\p{{M}}--[{_UNSPACED}]]+"
"""In a script that has no spaces, or joins its particles as Korean does, each character is one."""
_STOP_WORDS = frozenset(
    "a am an and are as at be been by can could did do does for from get had has have how i if in "  # noqa: SIM905
    "into is it its many me much my of on or our should that the their there these they this to "
    "was we were what when where which who why will with would you your".split()
)


def words_of(text: pl.Expr) -> pl.Expr:
    """Full-width letters become plain ones. That is slow, so it is done only where any could be."""
    plain = pl.when(text.str.contains(r"[\w--\p{ASCII}]")).then(text).str.normalize("NFKC")
    return plain.fill_null(text).str.to_lowercase().str.extract_all(_WORD)


def terms_of(texts: pl.Series, languages: pl.Series) -> pl.Series:
    """Each text as its terms, with spaces between them."""
    rows = languages.fill_null("").to_frame("language").with_row_index("row")
    found = [pl.DataFrame(schema={"row": pl.UInt32, "terms": pl.String})]
    for (language,), own in rows.group_by("language"):
        words = _words(texts.gather(own["row"]))
        distinct = words["word"].unique()
        terms = pl.Series(_terms(distinct.to_list(), str(language)), dtype=pl.String)
        words = words.with_columns(pl.col("word").replace_strict(distinct, terms))
        joined = words.group_by("row").agg(terms=pl.col("word").str.join(" "))
        found.append(joined.with_columns(row=own["row"].gather(joined["row"])))
    return rows.join(pl.concat(found), "row", "left", maintain_order="left")["terms"].fill_null("")


def question_terms(question: str, languages: Iterable[str]) -> list[Word]:
    """The words of the question that tell something."""
    words = set(_words(pl.Series([question.encode(errors="replace").decode()]))["word"])
    telling = sorted(words - _STOP_WORDS or words)
    return sorted(set(zip(*(_terms(telling, language) for language in languages), strict=True)))


def _words(texts: pl.Series) -> pl.DataFrame:
    """A `row` and a `word` for each word, and for each pair of characters in an unspaced script."""
    word, row = pl.col("word"), pl.col("row")
    words = texts.to_frame("word").select(words_of(word)).with_row_index("row")
    words = words.explode("word").drop_nulls()
    if not texts.str.contains(f"[{_UNSPACED}]").any():
        return words
    is_single = word.str.contains(f"^[{_UNSPACED}]$")
    pairs = words.select(
        row,
        word=pl.when(is_single, is_single.shift(), row == row.shift()).then(word.shift() + word),
    )
    return pl.concat([words, pairs.drop_nulls()])


def _terms(words: list[str], language: str) -> list[str]:
    stems = _stemmer(language)(words)
    return [f"{language}:{stem if stem.isascii() else _unaccented(stem)}" for stem in stems]


@cache
def _stemmer(language: str) -> Callable[[list[str]], list[str]]:
    try:
        stem: Callable[[list[str]], list[str]] = Stemmer.Stemmer(language or "en", 0).stemWords
    except KeyError:
        return list
    return stem


def _unaccented(word: str) -> str:
    bare = "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
    return bare if bare.isascii() else word
