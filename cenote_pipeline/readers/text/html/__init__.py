"""HTML: the content that a visitor reads, without scripts, styles and navigation."""

import re
from collections import Counter
from dataclasses import replace
from html import escape
from typing import Any

from msgspec import structs
from selectolax.lexbor import LexborHTMLParser

from cenote_pipeline.document.builder import DocumentBuilder
from cenote_pipeline.document.model import ContentType, Document
from cenote_pipeline.readers.limits import too_deep
from cenote_pipeline.readers.text.dates import parse_date
from cenote_pipeline.readers.text.html import confluence
from cenote_pipeline.readers.text.html.boilerplate import drop_unseen, find_boilerplate
from cenote_pipeline.readers.text.html.rendering import hide_white_on_white, show_tex, spell_out
from cenote_pipeline.readers.text.html.style_sheets import apply_style_sheets
from cenote_pipeline.readers.text.html.walker import Walker
from cenote_pipeline.settings import Settings

_META_NAMES = {
    "title": ("og:title", "dc.title", "citation_title"),
    "author": ("author", "dc.creator", "citation_author", "article:author"),
    "created": ("article:published_time", "dcterms.created", "dc.date", "date", "created"),
    "modified": ("article:modified_time", "dcterms.modified", "last-modified", "changed"),
}
# XHTML closes these in one tag. To an HTML parser they stay open and swallow the page.
_SELF_CLOSED = re.compile(r"(?i)<(script|title|style|textarea|iframe)\b[^<>]*+(?<=/)>")
_CONTAINER = re.compile(
    r"(?i)<(/?)(div|span|[uod]l|blockquote|section|article|aside|nav|header|footer|table|center)"
    r"[\s>]"
)
_CDATA = re.compile(
    r"<!\[CDATA\[((?>(?:[^\]<]++|(?!\]\]>|</script|</style|<!\[CDATA\[)[\]<])*))\]\]>"
)
_MANY_TAGS = 2000


def read(text: str, settings: Settings) -> Document:
    """A page or a fragment as a document. Raises `ReadError` past `max_depth` nested blocks."""
    tree = _parse(text, settings.max_depth)
    properties = _properties(tree)
    builder = DocumentBuilder()
    if tree.body is not None:
        apply_style_sheets(tree, tree.body)
        show_tex(tree.body)
        drop_unseen(tree.body)
        spell_out(tree.body)
        hide_white_on_white(tree.body, text)
        Walker(builder, settings.max_depth, find_boilerplate(tree.body)).write(tree.body)
    return _under_its_title(builder.build(ContentType.HTML.value, **properties))


def _under_its_title(page: Document) -> Document:
    """Generated manuals give a page's own heading the level of its sections. It heads them all."""
    headings = [block for block in page.blocks if block.kind == "heading"]
    if len(headings) < 2 or page.content[(first := headings[0]).start : first.end] != page.title:
        return page
    if not 1 < first.level == min(other.level for other in headings[1:]):
        return page
    raised = structs.replace(first, level=first.level - 1)
    return replace(page, blocks=tuple(raised if block is first else block for block in page.blocks))


def write_fragment(builder: DocumentBuilder, text: str, max_depth: int) -> None:
    """Add HTML that stands inside another document, all of which is content."""
    if (body := _parse(text, max_depth).body) is not None:
        drop_unseen(body)
        # It takes time, and Markdown has many fragments.
        if "<math" in text or "<input" in text or "line-through" in text:
            spell_out(body)
        Walker(builder, max_depth).write(body)


def _parse(text: str, max_depth: int) -> LexborHTMLParser:
    if text.count("<") > _MANY_TAGS:
        _refuse_runaway_nesting(text, max_depth)
    if "<![CDATA[" in text:  # Text in XHTML, and a comment to an HTML parser.
        text = _CDATA.sub(lambda section: escape(section[1]), text)
    if is_confluence := "<ac:" in text:
        text = confluence.as_html(text)
    tree = LexborHTMLParser(_SELF_CLOSED.sub("", text.lstrip("\ufeff")).encode(errors="replace"))
    if is_confluence and tree.body is not None:
        confluence.show_macros(tree.body)
    return tree


def _refuse_runaway_nesting(text: str, max_depth: int) -> None:
    """The parser's time grows with the square of the depth, so look before it starts.

    The count is rough, hence the margin; the walk over the tree applies the exact limit.
    """
    depths: Counter[str] = Counter()
    for closes, name in _CONTAINER.findall(text):
        name = name.lower()
        depths[name] = max(0, depths[name] + (-1 if closes else 1))
        if depths[name] > max_depth + _MANY_TAGS:
            raise too_deep(max_depth)


def _properties(tree: LexborHTMLParser) -> dict[str, Any]:
    meta: dict[str, str] = {}
    for node in tree.css("meta[content]"):
        given = node.attributes
        name = given.get("name") or given.get("property") or given.get("http-equiv") or ""
        meta.setdefault(name.lower(), given["content"] or "")
    stated = {
        key: next(filter(None, map(meta.get, names)), None) for key, names in _META_NAMES.items()
    }
    title = tree.css_first("title:not(svg title)")
    return {
        "title": (title.text().strip() if title else "") or stated["title"],
        "author": stated["author"],
        "created": parse_date(stated["created"]),
        "modified": parse_date(stated["modified"]),
    }
