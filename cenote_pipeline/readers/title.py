"""A document's title: the one it states, or else the heading that opens it."""

import re

from cenote_pipeline.document.model import Document

_PLACEHOLDER = re.compile(
    r"(?i)(?:\(?(?:untitled|anonymous|unspecified|unknown)\)?(?: document)?|no title|title|slide"
    r"|(?:untitled |new |word )?(?:document|page)|sheet|book|(?:powerpoint )?presentation"
    r"|powerpoint-präsentation)[ -]?\d*|about:blank|microsoft \w+ - .*"
    r"|.*\.(?:docx?|pptx?|xlsx?|odt|rtf|pdf|dvi|tex|indd|html?)"
)
"""What programs fill in when nobody has chosen a title."""
_NUMBERED = re.compile(r"(?i)(?:chapter |section |part )?(?:\d{1,2}|[IVX]+\.)[.) ]")
_SHEETS = frozenset({"xlsx", "xlsb", "xls", "ods"})
_LONGEST = 300


def title_of(document: Document) -> str | None:
    """None where the document has no title, or only one that its editor made up."""
    if document.title and not _PLACEHOLDER.fullmatch(document.title):
        return document.title
    first = next((block for block in document.blocks[:4] if block.kind == "heading"), None)
    if first is None or document.content_type in _SHEETS or first.end - first.start > _LONGEST:
        return None
    text = document.content[first.start : first.end]
    opens_the_text = first.start == 0 and first.level == 1 and not _NUMBERED.match(text)
    if not opens_the_text:
        peers = (b for b in document.blocks if b.kind == "heading" and b.level <= first.level)
        if any(peer is not first for peer in peers) or (first.start and first.level > 1):
            return None
    return None if _PLACEHOLDER.fullmatch(text) else text
