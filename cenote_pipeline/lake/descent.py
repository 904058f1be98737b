"""Which earlier documents a document descends from. Access, last good texts and purges all ask."""

import re
from collections.abc import Iterator, Sequence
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
    found: list[pl.DataFrame] = []

    def add(kinship: int, pairs: pl.DataFrame) -> pl.DataFrame:
        found.append(pairs.select("document_id", "ancestor", kinship=kinship))
        return rest.join(pairs, on="document_id", how="anti")

    rest = add(SAME, rest.join(earlier, on=IDENTITY, nulls_equal=True))
    if rest.height:
        copies = earlier.join(rest, "bytes", "semi", maintain_order="left")
        copies = copies.unique(["bytes", *alike], keep="first")
        rest = add(BY_BYTES, rest.join(copies, on="bytes"))
        rest = add(BY_PATH, rest.join(earlier, on="document_id"))
    if rest.height and earlier.height and farthest >= BY_NAME:
        named = earlier.drop_nulls("source_path")
        gone = named.join(later, "document_id", "anti").join(later, "bytes", "anti")
        name = pl.col("source_path").str.extract(r"([^/]*)$")
        gone = gone.with_columns(name=name).unique(["name", *alike], keep="first")
        rest = add(BY_NAME, rest.with_columns(name=name).join(gone, on="name"))  # Moved and edited.
        pairs = list(_originals(rest, named))
        schema = {"document_id": pl.String(), "ancestor": earlier.schema["ancestor"]}
        add(BY_NAME, pl.DataFrame(pairs, schema, orient="row"))
    return pl.concat(found)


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
