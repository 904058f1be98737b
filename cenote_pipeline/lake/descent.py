"""Which earlier documents a document descends from. Access, last good texts and purges all ask."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from posixpath import splitext

import polars as pl

SAME, BY_BYTES, BY_PATH, BY_NAME = range(4)
"""The kinds of kinship, nearest first."""
BYTES = pl.when(pl.col("error_code").ne_missing("blank")).then(
    pl.coalesce("text_file_hash", "file_hash")
)
"""What a document is known by when it moves. Blank files would all be one."""
IDENTITY = ["document_id", "bytes"]
_PAIRS = pl.Schema({"document_id": pl.String, "ancestor": pl.get_index_type()})
_NAME = pl.col("source_path").str.extract(r"([^/]*)$").alias("name")
_TAIL = pl.col("source_path").str.extract(r"((?:[^/]*/)?[^/]*)$").alias("tail")
_MOST_ANCESTORS = 100
"""Or the pairs would grow with the square of a file's copies."""
_WORD_END = re.compile(r"(?<=[^ (._-])[ (._-]")
_COPY_OF = re.compile(r"(?i)^copy(?: \(\d+\))? of ")


def descent(
    later: pl.DataFrame, earlier: pl.DataFrame, alike: Sequence[str] = (), farthest: int = BY_NAME
) -> pl.DataFrame:
    """Each later `document_id` with its `kinship` to an `ancestor`, a row's number in `earlier`.

    Both have `document_id`, `source_path` and `bytes`. Only a document's nearest kin count: a text
    that is moved over another file descends from its own past, and not from that of the name.
    Of many copies, one stands for all that are `alike` in these columns.
    """
    rest = later.select(*IDENTITY, "source_path")
    earlier = earlier.select(*IDENTITY, "source_path", *alike).with_row_index("ancestor")
    named = earlier.drop_nulls("source_path")

    def gone() -> pl.DataFrame:
        return named.join(later, "document_id", "anti").join(later, "bytes", "anti")

    # Many folders may each have such a file, so one in a folder of the same name comes first.
    ways: list[tuple[int, Callable[[pl.DataFrame], pl.DataFrame]]] = [
        (SAME, lambda new: new.join(earlier, on=IDENTITY, nulls_equal=True)),
        (BY_BYTES, lambda new: _sharing(new, earlier, [pl.col("bytes"), _TAIL], alike)),
        (BY_BYTES, lambda new: _sharing(new, earlier, [pl.col("bytes")], alike)),
        (BY_PATH, lambda new: new.join(earlier, on="document_id")),
        (BY_NAME, lambda new: _sharing(new, gone(), [_TAIL], alike)),
        (BY_NAME, lambda new: _sharing(new, gone(), [_NAME], alike)),
        (BY_NAME, lambda new: pl.DataFrame(list(_originals(new, named)), _PAIRS, orient="row")),
    ]
    found: list[pl.DataFrame] = []
    for kinship, way in ways:
        if not found or (rest.height and earlier.height and kinship <= farthest):
            found.append(pairs := way(rest).select(*_PAIRS, kinship=kinship))
            rest = rest.join(pairs, on="document_id", how="anti")
    return pl.concat(found)


def _sharing(
    new: pl.DataFrame, earlier: pl.DataFrame, keys: list[pl.Expr], alike: Sequence[str]
) -> pl.DataFrame:
    own = new.select("document_id", *keys)
    on = own.columns[1:]
    found = earlier.with_columns(keys).join(own, on, "semi", maintain_order="left")
    found = found.unique([*on, *alike], keep="first", maintain_order=True)
    return own.join(found.group_by(on).head(_MOST_ANCESTORS), on)


def _originals(new: pl.DataFrame, earlier: pl.DataFrame) -> Iterator[tuple[str, int]]:
    """The file whose name each extends, as `HR - Copy/pay (2).md` does `HR/pay.md`."""
    known = dict(earlier.select("source_path", "ancestor").iter_rows())
    folders = set(earlier["source_path"].str.replace(r"[^/]*$", "").unique())

    @cache
    def origins(folder: str) -> list[str]:
        steps = folder.split("/")
        shorter = (
            "/".join([*steps[:place], step, *steps[place + 1 :]])
            for place in range(len(steps))
            for step in _shortened(steps[place])
        )
        return [one for one in dict.fromkeys(shorter) if one in folders]

    for document_id, path in new.select("document_id", "source_path").iter_rows():
        stem, extension = splitext(name := path.rpartition("/")[2])
        paths = (
            folder + shorter + extension
            for folder in origins(path.removesuffix(name))
            for shorter in _shortened(stem)
        )
        if original := next(filter(known.__contains__, paths), None):
            yield document_id, known[original]


def _shortened(name: str) -> list[str]:
    """The name, and then without more and more of its last words."""
    bare = _COPY_OF.sub("", name)
    return [name, bare, *reversed([bare[: end.start()] for end in _WORD_END.finditer(bare)])]
