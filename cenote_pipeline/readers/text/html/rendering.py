"""What a browser shows by other means than tags and text, rewritten as tags and text."""

import re

from selectolax.lexbor import LexborNode

_BLOCK_STYLE = re.compile(r"(?i)display\s*:\s*(?:block|flex|grid|list-item)")
_SIMPLE_TERM = re.compile(r"\w+|.?")
_DEEPEST_FORMULA = 50
_FORMULAS = {
    "mfrac": "{}/{}",
    "mroot": "{}^(1/{})",
    "msub": "{}_{}",
    "msubsup": "{}_{}^{}",
    "msup": "{}^{}",
    "munderover": "{}_{}^{}",
}


def spell_out(body: LexborNode) -> None:
    """Put formulas and the answers on a form into the text, and part what is drawn apart."""
    for node in body.css("math:not(math math)"):
        node.replace_with(_formula(node))
    for node in body.css("input, select:has(option[selected])"):
        if answer := _answer(node):
            node.replace_with(f" {answer} ")
    for node in body.css(":is(span, a, b, strong, small, label)[style*=display i]"):
        if _BLOCK_STYLE.search(node.attrs.get("style") or ""):
            node.insert_before(" ")
            node.insert_after(" ")
    for link in body.css("a[href] + a[href]"):
        before = link.prev
        if before and before.tag == "a" and before.attrs.get("href") != link.attrs.get("href"):
            link.insert_before(" ")


def _formula(node: LexborNode, depth: int = 0) -> str:
    """On one line, so that a half does not read as 12."""
    children = list(node.iter()) if depth < _DEEPEST_FORMULA else []
    if not children or node.text(deep=False).strip():
        return node.text()
    parts, form = [_formula(child, depth + 1) for child in children], _FORMULAS.get(node.tag or "")
    if form and len(parts) == form.count("{}"):
        return form.format(*map(_term, parts))
    return "√" + _term("".join(parts)) if node.tag == "msqrt" else "".join(parts)


def _term(text: str) -> str:
    return text if _SIMPLE_TERM.fullmatch(text) else f"({text})"


def _answer(field: LexborNode) -> str:
    if field.tag == "select":
        return ", ".join(option.text() for option in field.css("option[selected]"))
    given = field.attributes
    kind = (given.get("type") or "text").lower()
    if kind in ("checkbox", "radio"):
        # Sites also open their menus and tabs with boxes that nobody sees, and style those.
        is_switch = re.search("toggle|tab|menu|nav", f"{given.get('class')} {given.get('id')}")
        return "" if is_switch else "☒" if "checked" in given else "☐"
    return given.get("value") or "" if kind in ("text", "number", "date", "email", "tel") else ""
