"""What a site sets around a page's own text: dialogs, controls, reviews and promotions."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from cenote_pipeline.readers.text.html.boilerplate import IN_MAIN, MAIN, is_anchor_of, length_of

_CONSENT = frozenset({"consent", "cookie", "cookies", "gdpr", "onetrust"})
_PROMOTIONS = frozenset({"advert", "advertisement", "newsletter", "related"})
_PANES = frozenset({"announcement", "drawer", "flyout", "minicart", "modal", "popup", "sidebar"})
"""These may also hold details of the page's subject."""
_SHOP_NAMES = frozenset({"recommendations", "review", "reviews", "upsell", "upsells"})
_SHOP = re.compile(r'"Product"|schema\.org/Product')
_WORD = re.compile("[A-Z]?[a-z]+")
_BOXES = ":is(div, section, aside, form, ul):is([class], [id])"
_ROLES = "[role=dialog], [role=alertdialog], [aria-modal=true], [role=tooltip]"
_ASIDES = f":is(aside, [role=complementary]):not(article *, {IN_MAIN})"
_BUTTONS = (
    ":is(button, a.btn, a.button)"
    ":not([role=tab], [aria-controls], h2 *, h3 *, h4 *, h5 *, dt *, th *, td *, p *)"
)
_FORMS = "form:has(input[type=email], input[type=search], input[type=password], textarea:empty)"
_CONTROLS = "a, button, input"
_OWN_TEXT = f"h1, pre, {MAIN}"
_PICTURE_FILE = re.compile(r"(?i)\.(?:png|jpe?g|gif|svg|webp)$")
_LARGEST_SHARE = 0.3
"""Of the page's text. What has more is the page's subject, whatever its name."""
_LONGEST_LABEL = 4
"""Words on a button, or in the name of a logo or an icon."""
_MOST_SOUGHT = 500
"""Descriptions of pictures. Each costs a pass over the page's text."""
_PROSE = 250
"""Characters in paragraphs that say something, unlike the lines of a site's frame."""


def find_side_matter(body: LexborNode, source: str, title: str) -> list[LexborNode]:
    most = _LARGEST_SHARE * length_of(body)
    top = body.css_first("h1")
    subject = set(re.findall("[a-z]+", f"{title} {top.text() if top else ''}".lower()))
    # On a page about cookies, they are no side matter.
    names = (_PROMOTIONS | _PANES) - subject | (_SHOP_NAMES if _SHOP.search(source) else set())
    # With nothing to click, an aside is the author's own note or warning.
    asides = [node for node in body.css(_ASIDES) if node.css_first(_CONTROLS)]
    found = [*filter(_is_bare_pane, body.css(_ROLES) + asides)]
    found += [node for node in body.css(_BUTTONS) if _is_control(node)]
    found += [form for form in body.css(_FORMS) if not _has_prose(form)]
    # These stand in front of a page, and can be far longer than it.
    notices = body.css("[aria-modal=true]")
    for node, matched in _named(body, names | _CONSENT - subject):
        if matched & _CONSENT and node.css_first("button, input") is not None:
            notices.append(node)
        elif not matched <= _PANES or _is_bare_pane(node):
            found.append(node)
    main = max(body.css(MAIN), key=length_of, default=None)
    has_text = main is not None and length_of(main) > most
    before = _around(top, only_before=True)
    frame = _around(main, only_before=False) if has_text else []
    frame += before if sum(map(length_of, before)) < most else []
    found += [node for node in frame if node.css_first(_CONTROLS) and not _has_prose(node)]
    found = [node for node in found + notices if length_of(node) < most] + (notices if top else [])
    return [node for node in found if node.css_first(_OWN_TEXT) is None]


def idle_pictures(body: LexborNode) -> list[LexborNode]:
    """Those that are links, that have a mere label, or whose description the page has already."""
    pictures = [node for node in body.css("img[alt]:not(td *, th *, h1 *)") if _stands_alone(node)]
    if not pictures:
        return []
    text, seen = " ".join(body.text(separator=" ").lower().split()), set[str]()
    linked = {
        picture.mem_id
        for link in body.css("a[href]:has(img), button:has(img)")
        if not _PICTURE_FILE.search(link.attrs.get("href") or "")
        for picture in link.css("img")
    }
    idle = []
    for picture in pictures:
        words = " ".join((picture.attrs["alt"] or "").lower().split())
        is_label = picture.mem_id in linked or words.count(" ") < _LONGEST_LABEL - 1
        is_told = is_label or words in seen or (len(seen) < _MOST_SOUGHT and words in text)
        if len(words) > 2 and is_told:
            idle.append(picture)
        seen.add(words)
    return idle


def _is_control(button: LexborNode) -> bool:
    """Unlike the question of a folded answer, or a button that a sentence names."""
    text = button.text()
    return len(text.split()) <= _LONGEST_LABEL and "?" not in text and _stands_alone(button)


def _stands_alone(node: LexborNode) -> bool:
    """Unlike an icon in a sentence."""
    return not any(n and n.is_text_node and n.text().strip() for n in (node.prev, node.next))


def _named(body: LexborNode, names: frozenset[str]) -> Iterator[tuple[LexborNode, frozenset[str]]]:
    """Names mislead. But for reviews, side matter has something to click."""
    matches: dict[str, frozenset[str]] = {}
    for node in body.css(_BOXES):
        name = f"{node.attrs.get('class') or ''} {node.id or ''}"
        if name not in matches:
            matches[name] = names.intersection(map(str.lower, _WORD.findall(name)))
        if (found := matches[name]) and (found & _SHOP_NAMES or node.css_first(_CONTROLS)):
            heading = node.css_first("h2, h3, h4")
            if found & _SHOP_NAMES or not (heading and is_anchor_of(node, heading)):
                yield node, found


def _around(node: LexborNode | None, only_before: bool) -> list[LexborNode]:
    """What stands beside each element that holds this one."""
    found: list[LexborNode] = []
    inner = node
    while node is not None and node.tag != "body" and (parent := node.parent) is not None:
        # What stands right above a title, such as a date, belongs to it.
        for sibling in () if only_before and node is inner else parent.iter():
            if sibling.mem_id != node.mem_id:
                found += [sibling] if sibling.is_element_node else []
            elif only_before:
                break
        node = parent
    return found


def _is_bare_pane(node: LexborNode) -> bool:
    """Whether it has no prose, or only such as asks the visitor for something."""
    asks = node.css_first("input") is not None or "cookie" in node.text().lower()
    return asks or not _has_prose(node)


def _has_prose(node: LexborNode) -> bool:
    return sum(map(length_of, node.css("p, table, dl"))) > _PROSE
