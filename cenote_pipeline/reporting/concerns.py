"""Which documents need a look, and why. It follows from the `documents` table alone."""

from typing import Any, NamedTuple

import polars as pl

from cenote_pipeline.lake.schemas import QUALITY
from cenote_pipeline.pipeline.access.remarks import way_out
from cenote_pipeline.settings import SETTINGS

_CHUNKS = pl.col("chunks")
_THIN_PAGE = 50
"""Characters. Pages with fewer on average are likely to be pictures."""
_REMEDIES = {
    "plugin": "Mend the plug-in.",
    "blank": "If it should have text, save it anew.",
    "lock_file": "Nothing is lost, since the document is read under its own name.",
    "hidden": "To have it read, put a copy that is not hidden into an ordinary folder.",
    "unsupported": "If it holds a document, save that in a format that is read, such as PDF.",
    "link": "To have it read, put a copy in the link's place.",
    "secret": "To have the rest read, save a copy without the keys and passwords.",
}


class _Fault(NamedTuple):
    column: str
    weight: float
    """Lost text counts most, and a missing heading least."""
    applies: pl.Expr
    among: pl.Expr = _CHUNKS


_FAULTS = (
    _Fault("rejected", 4, pl.lit(True), _CHUNKS + pl.col("rejected")),
    _Fault("chunks_doubtful_ocr", 3, pl.lit(True)),
    _Fault("chunks_cut_in_sentence", 2, pl.lit(True)),
    # A short note is one small chunk, and a preface has no heading. Neither is a fault.
    _Fault("chunks_very_small", 1, _CHUNKS + pl.col("duplicates") > 1),
    _Fault(
        "chunks_without_heading",
        0.5,
        (pl.col("chunks_without_heading") >= 3) & pl.col("content_type").ne_missing("code"),
    ),
)


def with_concerns(documents: pl.LazyFrame) -> pl.LazyFrame:
    """The documents with `why` (empty where all is well), those most in need of a look first."""
    has_failed = pl.col("status") == "failed"
    is_thin = pl.col("characters") < _THIN_PAGE * pl.col("pages")
    is_thin &= pl.col("content_type").is_in(["pdf", "image"])
    failure = pl.format(
        "Failed ({}){}",
        "error_code",
        pl.when("stale").then(pl.lit(", so its last good text is live")).otherwise(pl.lit("")),
    )
    reasons = [pl.when(has_failed).then(failure)]
    reasons.append(pl.when(is_thin).then(pl.lit("hardly any text on its pages")))
    scores = [pl.when(is_thin).then(3)]
    tables = pl.col("tables_in_doubt")
    plural = pl.when(tables == 1).then(pl.lit("")).otherwise(pl.lit("s"))
    doubt = pl.format("{} table{} in doubt, without labels", tables, plural)
    reasons.append(pl.when(tables > 0).then(doubt))
    scores.append(pl.when(tables > 0).then((1 + tables).log(2)))
    for fault in _FAULTS:
        count = pl.col(fault.column)
        noun = pl.when(fault.among == 1).then(pl.lit("chunk")).otherwise(pl.lit("chunks"))
        phrase = QUALITY[fault.column].phrase if fault.column in QUALITY else fault.column
        wording = pl.format("{} of {} {} " + phrase, count, fault.among, noun)
        is_found = pl.when(fault.applies & (count > 0))
        reasons.append(is_found.then(wording))
        # The share alone would put every one-chunk file first, the count alone every long book.
        scores.append(is_found.then(fault.weight * count / fault.among * (1 + count).log(2)))
    return documents.with_columns(
        why=pl.concat_str(reasons, separator="; ", ignore_nulls=True)
    ).sort(has_failed, pl.sum_horizontal(scores), "source_path", descending=[True, True, False])


def most_in_need(documents: pl.LazyFrame, limit: int = 10) -> list[dict[str, Any]]:
    """Each one's `source_path` and `why`, and for a failed one the `cause`, with its remedy."""
    worst = with_concerns(documents).head(limit).filter(pl.col("why") != "").collect()
    return with_causes(worst).select("source_path", "why", "cause").to_dicts()


def with_causes(documents: pl.DataFrame) -> pl.DataFrame:
    """The documents with the `cause`, and its remedy, of each that has failed or is skipped."""
    cause = pl.col("error_message").str.strip_prefix(pl.col("source_path") + ": ")
    rows = documents.select("error_code", cause).iter_rows()
    causes = [cause and with_remedy(code, cause) for code, cause in rows]
    return documents.with_columns(cause=pl.Series(causes, dtype=pl.String))


def with_remedy(code: str, cause: str) -> str:
    return cause if ". " in cause else f"{cause} {remedy_for(code, cause)}"


def remedy_for(code: str, cause: str) -> str:
    """A reader's message is a cause, and then a remedy if the reader knows one."""
    if remedy := cause.partition(". ")[2]:
        return remedy
    if code in SETTINGS:
        return f"Raise {code}, or exclude the file."
    if code == "held":
        return way_out(cause.removesuffix("."))
    return _REMEDIES.get(code, "Save it anew, or exclude it.")
