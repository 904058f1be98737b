"""Where in a document its reader was in doubt, for `explain` and the report."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any

from cenote_pipeline.document.model import Document
from cenote_pipeline.document.tables.blocks import first_rows_in_doubt
from cenote_pipeline.lake.rows import DOUBTFUL_OCR

DOUBTS = {
    "table": "Table without labels, since its columns are in doubt",
    "page": "Read as it is drawn, since the layout is in doubt",
    "ocr": "Doubtful OCR",
    "encoding": "Encoding guessed from few letters",
    "hidden": "Text that the file may hide",
}


def find_doubts(document: Document, rows: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Each `doubt` with its `page` and `chunk_number`, from the document's rows of `candidates`.

    A doubt of the whole file is named once, at its first chunk.
    """
    chunks = [row for row in rows if row["chunk_number"] is not None]
    tables = [
        (row.start, document.page_at(row.start)) for row in first_rows_in_doubt(document.blocks)
    ]
    scans = [page for page in document.pages if page.ocr_confidence is not None]
    places = [
        *(("table", start, page) for start, page in tables),
        *(("page", page.start, page) for page in document.pages if page.in_doubt),
        *(("ocr", p.start, p) for p in scans if (p.ocr_confidence or 0) < DOUBTFUL_OCR),
    ]
    found = []
    for doubt, start, page in places if chunks else ():
        at = min(bisect_right(chunks, start, key=itemgetter("char_end")), len(chunks) - 1)
        found.append((doubt, page and page.number, chunks[at]["chunk_number"]))
    for doubt in ("encoding", "hidden"):
        if first := next((chunk for chunk in chunks if chunk["doubt"] == doubt), None):
            found.append((doubt, first["page_start"], first["chunk_number"]))
    return [dict(zip(("doubt", "page", "chunk_number"), one, strict=True)) for one in found]
