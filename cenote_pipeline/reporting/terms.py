"""The words of a text, for keyword search in any script."""

import unicodedata
from collections.abc import Callable
from functools import cache

import polars as pl
import Stemmer  # type: ignore[import-not-found]

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[{_UNSPACED}]|[\p{{L}}\p{{N}}\p{{M}}--[{_UNSPACED}]]+"
"""In a script that has no spaces, or joins its particles as Korean does, each character is one."""


def words_of(text: pl.Expr) -> pl.Expr:
    """Full-width letters become plain ones. That is slow, so it is done only where any could be."""
    plain = pl.when(text.str.contains(r"[\w--\p{ASCII}]")).then(text).str.normalize("NFKC")
    return plain.fill_null(text).str.to_lowercase().str.extract_all(_WORD)


def terms_of(texts: pl.Series) -> pl.DataFrame:
    """A `row` and a `term` for each word, and for each pair of characters in an unspaced script."""
    term, row = pl.col("term"), pl.col("row")
    words = texts.to_frame("term").select(words_of(term)).with_row_index("row")
    words = words.explode("term").drop_nulls()
    if not texts.str.contains(f"[{_UNSPACED}]").any():
        return words
    is_single = term.str.contains(f"^[{_UNSPACED}]$")
    pairs = words.select(
        row,
        term=pl.when(is_single, is_single.shift(), row == row.shift()).then(term.shift() + term),
    )
    return pl.concat([words, pairs.drop_nulls()])


def stems_of(terms: list[str], language: str | None) -> list[str]:
    """What two forms of a word share: the language's stem, without the accents of Latin letters."""
    return [stem if stem.isascii() else _unaccented(stem) for stem in _stemmer(language)(terms)]


@cache
def _stemmer(language: str | None) -> Callable[[list[str]], list[str]]:
    try:
        stem: Callable[[list[str]], list[str]] = Stemmer.Stemmer(language or "en", 0).stemWords
    except KeyError:
        return list
    return stem


def _unaccented(word: str) -> str:
    bare = "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
    return bare if bare.isascii() else word
