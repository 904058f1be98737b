"""Where on its page a chunk of HTML or Markdown stands: the anchor of its section."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from cenote_pipeline.document.model import Candidate, ContentType, Document

_NOT_IN_A_SLUG = re.compile(r"[^\w\- \u0300-\u036f\u0900-\u0e7f]")
"""The ranges are the marks that `\\w` leaves out: accents, and the vowels of Indic scripts."""


def anchors_of(document: Document, candidates: Sequence[Candidate]) -> list[str | None]:
    """One for each candidate, ready for a URL; none at all for another format."""
    if document.content_type not in (ContentType.MARKDOWN, ContentType.HTML):
        return []
    starts, paths = zip((0, ()), *_sections(document), strict=True)
    anchors = []
    for candidate in candidates:
        path = paths[bisect_right(starts, candidate.start) - 1]
        # Sections that were merged have only the headings that they share.
        path = path if candidate.cut == "custom" else path[: len(candidate.headings)]
        anchors.append(path[-1] if path else None)
    return anchors


def _sections(document: Document) -> Iterator[tuple[int, tuple[str | None, ...]]]:
    """Where each starts, with the anchors of the headings down to its own.

    Markdown's headings get those that GitHub and most site generators give them.
    In HTML, a heading without one has that of the section that it is part of.
    """
    seen, above = Counter[str](), list[tuple[int, str]]()
    for block in document.blocks:
        if block.kind != "heading":
            continue
        anchor = block.anchor
        if not anchor and document.content_type == ContentType.MARKDOWN:
            words = _NOT_IN_A_SLUG.sub("", document.content[block.start : block.end].lower())
            slug = words.replace(" ", "-")
            anchor = f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1
        while above and above[-1][0] >= block.level:
            above.pop()
        anchor = quote(anchor, safe=":/@!$&*+,;=", errors="replace")
        above.append((block.level, anchor or (above[-1][1] if above else "")))
        yield block.start, tuple(name or None for _, name in above)
