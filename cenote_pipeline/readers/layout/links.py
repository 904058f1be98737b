"""Which words of the written text lie under the links of the pages."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from msgspec.structs import astuple

from cenote_pipeline.document.cleaning import clean_text
from cenote_pipeline.document.links import tidied
from cenote_pipeline.document.model import PAGE_STEPS, Document, Link, Spot
from cenote_pipeline.readers.layout.page import PageLayout, PageLink


def with_links(document: Document, pages: Sequence[PageLayout]) -> Document:
    """A link in text that was left out meets no spot, and so is dropped."""
    if not any(page.links for page in pages):
        return document
    on_page = defaultdict(list)
    for spot in (*document.spots, *document.header_spots):
        on_page[spot.page].append(spot)
    found = (
        next(_places(document.content, link, on_page[page.number]), None)
        for page in pages
        for link in page.links
    )
    return replace(document, links=tidied(document.content, filter(None, found)))


def _places(content: str, link: PageLink, spots: list[Spot]) -> Iterator[Link]:
    """A hyphen at the end of a line may have gone. Of equal words, the nearest come first."""
    point = x, y = link.middle[0] * PAGE_STEPS, link.middle[1] * PAGE_STEPS
    letters = "".join(clean_text(link.text).split()).removesuffix("-")
    for spot in spots if letters else ():
        if spot.top <= y <= spot.bottom and spot.left <= x <= spot.right:
            expected = spot.start + _share(spot, point) * (spot.end - spot.start)
            spans = _occurrences(content, spot, letters)
            for span in sorted(spans, key=lambda span: abs(sum(span) / 2 - expected)):
                yield Link(*span, link.url)


def _occurrences(content: str, spot: Spot, letters: str) -> Iterator[tuple[int, int]]:
    """Whatever the spaces are."""
    offsets = [at for at in range(spot.start, spot.end) if not content[at].isspace()]
    line, at = "".join(content[spot.start : spot.end].split()), -1
    while (at := line.find(letters, at + 1)) >= 0:
        yield offsets[at], offsets[at + len(letters) - 1] + 1


def _share(spot: Spot, point: tuple[float, float]) -> float:
    """How much of the line lies before the point."""
    sides, first = astuple(spot)[3:7], spot.begins_at or 0
    return float((point[first % 2] - sides[first]) / (sides[(first + 2) % 4] - sides[first] or 1))
