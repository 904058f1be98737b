"""The page's own style sheets, for the few properties that change what its text says.

Their values are written into each element's `style`, where the rest of the reader looks for them.
Rules are found by a pattern, since a full parser would take longer than the rest of the reader.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

_MEANINGFUL = re.compile(
    r"(?i)display\s*:\s*none|visibility\s*:\s*hidden|line-through|vertical-align\s*:\s*super"
    r"|font-weight\s*:\s*(?:bold|[6-9]00)|(?<!-)color\s*:\s*(?:white|#fff)"
)
_DECLARATION = re.compile(
    r"(?i)(?:^|;)\s*(display|visibility|text-decoration|vertical-align|font-weight|color)(?:-line)?"
    r"\s*:\s*([^;!]*)(!)?"
)
_COMMENT = re.compile(r"(?s)/\*.*?(?:\*/|\Z)|<!--|-->")
_UP_TO_BRACE = re.compile(r"([^{}]*+)([{}]|\Z)")
_SELECTOR = re.compile(r"(?:[^,(\[]++|\([^()]*+\)|\[[^\]]*+\])+")
_NAME = re.compile(r"[.#][\w-]+")
_TYPE = re.compile(r"(?:^|[\s>+~])[a-zA-Z]")
_COMBINATOR = re.compile(r"[\s>+~]")
_ALWAYS = re.compile(r"(?i)@media\s+(?:only\s+)?(?:screen|all)(?:\s*,[\w\s,]*)?|@layer\b.*")
_PRINT = re.compile(
    r"(?i)@media\s+(?:only\s+)?(?:print|speech)\b[^,]*|@(?:page|font-face|.*keyframes).*"
)
_MOST_SELECTORS = 500
"""Each is a search of the whole page. A sheet that needs more is not applied."""
_LONGEST_SELECTOR = 300


class _Rule(NamedTuple):
    """One property for one selector. Rules sort by their strength in the cascade."""

    is_important: bool
    specificity: tuple[int, int, int]
    order: int
    selector: str
    name: str
    value: str
    is_conditional: bool


def apply_style_sheets(tree: LexborHTMLParser, body: LexborNode) -> None:
    """Sheets that the page only links to are never fetched."""
    sheets = [
        f"@media {sheet.attrs.get('media') or 'all'} {{{_COMMENT.sub('', sheet.text())}}}"
        for sheet in tree.css("style:not(noscript style, template style, svg style)")
    ]
    if not _MEANINGFUL.search(css := "".join(sheets)):
        return
    rules = list(_rules(css))
    names = {rule.name for rule in rules if _MEANINGFUL.match(f"{rule.name}:{rule.value}")}
    names |= {"text-decoration"} if "line-through" in css else set()
    rules = [rule for rule in rules if rule.name in names]
    present = _names_in(body)
    revealed = {name for rule in rules if _shows(rule) for name in _subject_names(rule)}
    applied = [
        rule
        for rule in sorted(rules)
        if not rule.is_conditional
        and present.issuperset(_NAME.findall(rule.selector.partition(":")[0]))
        # What some state or some screen shows, as with a tab or a folded answer, is content.
        and not (_hides(rule) and revealed.intersection(_subject_names(rule)))
    ]
    if len(applied) <= _MOST_SELECTORS:
        _write_styles(body, applied)


def _rules(css: str) -> Iterator[_Rule]:
    preludes: list[str] = []
    for order, (text, brace) in enumerate(_UP_TO_BRACE.findall(css)):
        if brace == "{":
            preludes.append(text.rpartition(";")[2].strip())
        elif preludes:
            selectors, declarations = preludes.pop(), _DECLARATION.findall(text)
            if not declarations or any(map(_PRINT.fullmatch, (*preludes[:4], selectors))):
                continue
            is_conditional = len(preludes) > 3 or not all(map(_ALWAYS.fullmatch, preludes))
            for selector in map(str.strip, _SELECTOR.findall(selectors)):
                if len(selector) > _LONGEST_SELECTOR or re.search("::|:before|:after", selector):
                    continue
                classes = sum(map(selector.count, ".[:"))
                specificity = selector.count("#"), classes, len(_TYPE.findall(selector))
                for name, value, important in declarations:
                    setting = name.lower(), value.strip().lower()
                    yield _Rule(
                        bool(important), specificity, order, selector, *setting, is_conditional
                    )


def _hides(rule: _Rule) -> bool:
    return (rule.name, rule.value) in (("display", "none"), ("visibility", "hidden"))


def _shows(rule: _Rule) -> bool:
    """Whether it shows an element only in some state, or on some screens."""
    has_state = len(_NAME.findall(rule.selector)) > 1 or any(mark in rule.selector for mark in ":[")
    is_showing = rule.name in ("display", "visibility") and not _hides(rule)
    return is_showing and (rule.is_conditional or has_state)


def _subject_names(rule: _Rule) -> list[str]:
    """The classes and the id of the element that a rule styles, or else its tag."""
    last = _COMBINATOR.split(rule.selector)[-1]
    return _NAME.findall(last) or [last.partition(":")[0]]


def _names_in(body: LexborNode) -> set[str]:
    nodes = [*body.css("[class], [id]"), body.parent or body]
    classes = {node.attrs.get("class") or "" for node in nodes}
    ids = {f"#{node.id}" for node in nodes}
    return ids | {f".{name}" for names in classes for name in names.split()}


def _write_styles(body: LexborNode, rules: list[_Rule]) -> None:
    styled: dict[int, tuple[LexborNode, dict[str, _Rule]]] = {}
    for rule in rules:
        try:
            nodes = body.css(rule.selector)
        except SelectolaxError:  # A browser ignores a selector that it does not know, too.
            continue
        for node in nodes:
            styled.setdefault(node.mem_id, (node, {}))[1][rule.name] = rule
    for node, winners in styled.values():
        own = node.attrs.get("style") or ""
        stated = {name.lower() for name, _, _ in _DECLARATION.findall(own)}
        added = [f"{r.name}:{r.value}" for r in winners.values() if r.name not in stated]
        if added and node.tag != "body":
            node.attrs["style"] = ";".join([own, *added])
