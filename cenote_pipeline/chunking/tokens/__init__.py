"""Token counts: toktok for cutting, tiktoken for checking, or the user's Hugging Face tokenizer."""

import os
import re
from binascii import b2a_base64
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import toktok

from cenote_pipeline.errors import CenoteError, ConfigurationError, missing_extra
from cenote_pipeline.model_files import model_file

Counter = Callable[[str], int]
BatchCounter = Callable[[Sequence[str]], list[int]]


class _Vocabulary(NamedTuple):
    size: int
    sha256: str
    pattern: str


# The hashes are the ones that tiktoken publishes, and the patterns match what tiktoken's do. With
# all that needs no backtracking in one group, its regex engine is nearly twice as fast.
_LEAD, _CONTRACTION = r"[^\r\n\p{L}\p{N}]?", r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_BUILT_IN = {
    "cl100k_base": _Vocabulary(
        100_256,
        "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7",
        rf"{_CONTRACTION}|{_LEAD}\p{{L}}+|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*"
        r"|\s+$|\s*[\r\n]",
    ),
    "o200k_base": _Vocabulary(
        199_998,
        "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d",
        rf"{_LEAD}{_UPPER}*{_LOWER}+{_CONTRACTION}?|{_LEAD}{_UPPER}+{_LOWER}*{_CONTRACTION}?"
        r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+",
    ),
}
_NEW_LETTERS = re.compile(
    "[\u088f\u0c5c\u0cdc\u1acf-\u1aeb\ua7ce-\ua7f1\U00010940-\U00011de9\U00016ea0-\U00018df2"
    "\U0001e6c0-\U0001e6ff\U0002b73a-\U0002b73f\U0002cea2-\U0002cead\U000323b0-\U00033479]"
)
"""Around the letters, marks and digits of Unicode 17, which toktok knows and tiktoken does not."""


def token_count(text: str) -> int:
    """The exact number of tokens in `text`, by `cl100k_base` or by `CENOTE_TOKENIZER` if set."""
    return counter(os.environ.get("CENOTE_TOKENIZER", "").strip() or "cl100k_base")(text)


def counter(name: str) -> Counter:
    """The quickest exact count of one text. A Hugging Face tokenizer's special tokens count."""
    is_built_in = name in _BUILT_IN
    count = toktok._encoding(name).count if is_built_in else _hugging_face(name)

    def count_any_text(text: str) -> int:
        try:
            if is_built_in and not text.isascii() and _has_new_letters(text):
                return len(_tiktoken(name).encode_ordinary(text))
            return count(text)
        except (UnicodeEncodeError, TypeError):
            # Lone surrogates become U+FFFD, as they do in tiktoken.
            whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            return count_any_text(whole)

    return count_any_text


def _has_new_letters(text: str) -> bool:
    """The pattern is slower than the count itself, so the letters' first bytes are sought first."""
    data = text.encode()
    is_possible = 0xF0 in data or 0xE0 in data or 0xE1 in data or 0xEA in data
    return is_possible and _NEW_LETTERS.search(text) is not None


def fast_counter(name: str) -> BatchCounter:
    """`counter` for many texts."""
    count = counter(name)
    return lambda texts: list(map(count, texts))


def exact_counter(name: str) -> BatchCounter:
    """The count that has the last word: tiktoken's, or the Hugging Face tokenizer's."""
    return _recounter(name) if name in _BUILT_IN else fast_counter(name)


def tokenizer_fingerprint(name: str) -> str:
    """A text that changes whenever the counts could. Refuses a tokenizer that cannot be had."""
    if name in _BUILT_IN:
        return name
    _hugging_face(name)
    return sha256(_tokenizer_file(name).read_bytes()).hexdigest()


@cache
def _recounter(name: str) -> BatchCounter:
    from cenote_pipeline.chunking.tokens.recount import (
        Recounter,  # Only the checks should load NumPy.
    )

    return Recounter(_tiktoken(name).encode_ordinary)


@cache
def _tiktoken(name: str) -> Any:
    """tiktoken on the vocabulary that toktok bundles, since its own would be a download."""
    import tiktoken

    size, published, pattern = _BUILT_IN[name]
    ranks = dict(zip(toktok._encoding(name).token_byte_values(), range(size), strict=False))
    listing = b"".join([b"%b %d\n" % (b2a_base64(t)[:-1], rank) for t, rank in ranks.items()])
    if sha256(listing).hexdigest() != published:
        raise CenoteError(f"The bundled {name} is not the published one. Reinstall toktok-rs.")
    pattern = rf"(?:{pattern})|\s+(?!\S)|\s"
    return tiktoken.Encoding(name, pat_str=pattern, mergeable_ranks=ranks, special_tokens={})


def _hugging_face(name: str) -> Counter:
    try:
        file = _tokenizer_file(name)
        status = file.stat()
        return _load_tokenizer(file, (status.st_mtime_ns, status.st_size))
    except ImportError:
        raise missing_extra(
            "huggingface", f"The tokenizer {name!r}, which is not built in,"
        ) from None
    except Exception as error:  # The tokenizers library raises nothing narrower.
        raise ConfigurationError(
            f"tokenizer is {name!r}, but must be cl100k_base, o200k_base, a tokenizer.json, or a "
            f"Hugging Face model that has one and can be reached ({type(error).__name__})."
        ) from None


def _tokenizer_file(name: str) -> Path:
    path = Path(name).expanduser().absolute()
    if path.is_dir():
        return path / "tokenizer.json"
    return path if path.suffix == ".json" or path.exists() else model_file(name, "tokenizer.json")


@lru_cache(maxsize=8)
def _load_tokenizer(file: Path, stamp: tuple[int, int]) -> Counter:
    """`stamp` is here for the cache, so that a changed file is read again."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(file))
    # Many files truncate and pad, which would hide the very length that is asked for.
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return lambda text: len(tokenizer.encode(text))
