"""The page's own style sheets, for the few properties that change what its text says.

Their values are written into each element's `style`, where the rest of the reader looks for them.
Rules are found by a pattern, since a full parser would take longer than the rest of the reader.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborNode, SelectolaxError

from cenote_pipeline.readers.text.html import styles
from cenote_pipeline.readers.text.html.styles import Stage, Style, style_of

Linked = Callable[[str], str | None]
"""Gives a style sheet by its address, where it is packed with the page."""

_SHEETS = ":is(style, link[rel=stylesheet i]):not(noscript *, template *, svg *)"
_FONT_IMPORT = re.compile(r"@import[^;/]{0,20}//[^;/]{0,50}(?:fonts|themes\.google)")
_MEANINGFUL = {
    "display": "none",
    "visibility": "hidden",
    "text-decoration": "line-through",
    "vertical-align": "super",
    "font-weight": "bold|[6-9]00",
    "list-style-type": "alpha|latin|roman",
    "--marker": "counter",
}
"""A property is applied only if some rule gives it such a value."""
_PAINT = ("color", "background", "background-image", "font-size", "text-shadow", "position")
_BOX = ("left", "top", "right", "bottom", "inset", "width", "height", "z-index", "opacity")
_MOTION = frozenset(["opacity", "height", "max-height", "left", "top", "clip", "transform"])
_ANY_PROPERTY = re.compile(
    r"display|visibility|line-through|super|font-weight|list-style-type|counter|clip|-\d{3}"
    r"|background(?:-color)?: ?(?:#000|black|#fff|white)"
)
"""On a page that others style too, a rule without any of these is passed over."""
_COMMENT = re.compile(r"(?s)/\*.*?(?:\*/|\Z)|<!--|-->")
_UP_TO_BRACE = re.compile(r"([^{}]*+)([{}]|\Z)")
_SELECTOR = re.compile(r"(?:[^,(\[]++|\([^()]*+\)|\[[^\]]*+\])+")
_NAME = re.compile(r"[.#][\w-]+")
_LAST_NAME = re.compile(r"([.#][\w-]++)(?::++[\w-]++)*+$")
_TYPE = re.compile(r"(?:^|[\s>+~])[a-zA-Z]")
_COMBINATOR = re.compile(r"[\s>+~]")
_PSEUDO_ELEMENT = re.compile(r"::.*|:before|:after")
_ALWAYS = re.compile(r"(?i)@media\s+(?:only\s+)?(?:screen|all)(?:\s*,[\w\s,]*)?|@layer\b.*")
_PRINT = re.compile(
    r"(?i)@media\s+(?:only\s+)?(?:print|speech)\b[^,]*|@(?:page|font-face|.*keyframes).*"
)
_LONGEST_SELECTOR = 300


class _Rule(NamedTuple):
    """The declarations for one selector. Rules sort by their strength in the cascade."""

    specificity: tuple[int, int, int]
    order: int
    selector: str
    is_conditional: bool
    style: Style


def sheets_of(root: LexborNode, linked: Linked | None) -> tuple[str, bool]:
    """The page's CSS, and whether that is all of it. Nothing is fetched."""
    sheets, is_complete = [], True
    for node in root.css(_SHEETS):
        css: str | None = node.text()
        if node.tag == "link":
            css = linked(node.attrs.get("href") or "") if linked else None
        is_complete &= css is not None and "@import" not in _FONT_IMPORT.sub("", css)
        media = node.attrs.get("media") or "all"
        sheets.append(f"@media {media} {{{_COMMENT.sub('', css)}}}" if css else "")
    return "".join(sheets), is_complete


def apply_style_sheets(root: LexborNode, css: str, stage: Stage) -> None:
    """Colours and places count only where nothing from outside can change them."""
    if not css:
        return
    named = _elements_by_name(root)
    rules = sorted(_rules(css, named, not stage.may_move), key=lambda rule: rule[:2])
    # What some state or some screen shows, as with a tab or a folded answer, is content.
    shown = () if stage.is_still else filter(_shows, rules)
    revealed = {name for rule in shown for name in _subject_names(rule.selector)}
    settings = [
        (rule.selector, _settings(rule, revealed, stage))
        for rule in rules
        if all(name in named for name in _NAME.findall(rule.selector.partition(":")[0]))
    ]
    wanted = {
        name
        for name, pattern in _MEANINGFUL.items()
        if any(re.search(pattern, style[name]) for _, style in settings if name in style)
    }
    if stage.is_whole:
        wanted.update(_PAINT, ["margin-top"], _BOX if "absolute" in css else ())
    _write_styles(root, named, settings, wanted)


def _rules(css: str, named: dict[str, list[LexborNode]], is_fixed: bool) -> Iterator[_Rule]:
    """Those whose subject may be on the page."""
    preludes: list[str] = []
    for order, (text, brace) in enumerate(_UP_TO_BRACE.findall(css)):
        if brace == "{":
            preludes.append(text.rpartition(";")[2].strip())
        elif preludes:
            selectors = preludes.pop()
            if not is_fixed and not _ANY_PROPERTY.search(text.lower()):
                continue
            for selector in map(str.strip, _SELECTOR.findall(selectors)):
                last = _LAST_NAME.search(selector)
                if len(selector) > _LONGEST_SELECTOR or (last and last[1] not in named):
                    continue
                if any(map(_PRINT.fullmatch, (*preludes[:4], selectors))):
                    break
                is_conditional = len(preludes) > 3 or not all(map(_ALWAYS.fullmatch, preludes))
                classes = sum(map(selector.count, ".[:"))
                specificity = selector.count("#"), classes, len(_TYPE.findall(selector))
                yield _Rule(specificity, order, selector, is_conditional, style_of(text))


def _settings(rule: _Rule, revealed: set[str], stage: Stage) -> Style:
    """What a rule does to its element, with each way of putting it out of sight as `hidden`."""
    style = rule.style
    is_pseudo = _PSEUDO_ELEMENT.search(rule.selector) is not None
    if is_pseudo and "counter(" in style.get("content", ""):
        return {"--marker": style["content"]}
    if is_pseudo:  # It may be drawn behind the element's text.
        is_painted = "background" in style or "background-image" in style
        return {"background-image": "picture"} if is_painted and "content" in style else {}
    if rule.is_conditional:
        return {f"{name}{mark}": "?" for name in _PAINT[:4] if name in style for mark in ("", "!")}
    is_inked_out = not stage.is_whole and "color" in style and "background-image" not in style
    if styles.is_out_of_sight(style, stage.may_move) or (is_inked_out and _is_one_colour(style)):
        style = {**style, "visibility": "hidden"}
    if styles.is_switched_off(style) and revealed.intersection(_subject_names(rule.selector)):
        return {name: style[name] for name in style if name not in ("display", "visibility")}
    return style


def _is_one_colour(style: Style) -> bool:
    ground = style.get("background")
    return bool(ground) and ground == style["color"] and styles.colour_of(ground or "") is not None


def _shows(rule: _Rule) -> bool:
    """Whether it shows an element only in some state, or on some screens."""
    selector, style = rule.selector, rule.style
    has_state = len(_NAME.findall(selector)) > 1 or ":" in selector or "[" in selector
    if not (rule.is_conditional or has_state) or _PSEUDO_ELEMENT.search(selector):
        return False
    may_show = "display" in style or "visibility" in style or not _MOTION.isdisjoint(style)
    return (
        may_show and not styles.is_switched_off(style) and not styles.is_out_of_sight(style, False)
    )


def _subject_names(selector: str) -> list[str]:
    """The classes and the id of the element that a rule styles, or else its tag."""
    last = _COMBINATOR.split(selector)[-1]
    return _NAME.findall(last) or [last.partition(":")[0]]


def _elements_by_name(root: LexborNode) -> dict[str, list[LexborNode]]:
    by_classes = defaultdict(list)
    named: dict[str, list[LexborNode]] = {}
    for node in root.css("[class]"):
        by_classes[node.attrs.get("class") or ""].append(node)
    for classes, nodes in by_classes.items():
        for name in classes.split():
            named.setdefault(f".{name}", []).extend(nodes)
    for node in root.css("[id]"):
        named.setdefault(f"#{node.id}", []).append(node)
    return named


def _write_styles(
    root: LexborNode,
    named: dict[str, list[LexborNode]],
    settings: list[tuple[str, Style]],
    wanted: set[str],
) -> None:
    styled: dict[int, tuple[LexborNode, dict[str, str], dict[str, str]]] = {}
    for selector, style in settings:
        if not (values := {name: style[name] for name in sorted(wanted.intersection(style))}):
            continue
        important = {name: f"{values[name]}!important" for name in values if f"{name}!" in style}
        try:
            nodes = named.get(selector) or root.css(_PSEUDO_ELEMENT.sub("", selector) or "*")
        except SelectolaxError:  # A browser ignores a selector that it does not know, too.
            continue
        for node in nodes:
            _, plain, winners = styled.setdefault(node.mem_id, (node, {}, {}))
            plain |= values
            winners |= important
    for node, plain, winners in styled.values():
        own = node.attrs.get("style") or ""
        stated = style_of(own)
        added = {name: value for name, value in plain.items() if name not in stated} | winners
        node.attrs["style"] = ";".join([*(f"{name}:{added[name]}" for name in added), own])
