"""The links of a document: where their words stand in its text, and which a slice has."""

from cenote_pipeline.document.model import Document
from cenote_pipeline.document.spans import meeting


def links_in(document: Document, start: int, end: int) -> list[dict[str, str]]:
    """The `text` and `url` of each link that reaches into the slice, once."""
    found = dict.fromkeys(
        (" ".join(document.content[max(start, link.start) : min(end, link.end)].split()), link.url)
        for link in meeting(document.links, start, end)
    )
    return [{"text": text, "url": url} for text, url in found]
