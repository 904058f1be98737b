"""Equations on one line, much as they are typed: `x=(-b±√(b^2-4ac))/(2a)`."""

import re
from collections.abc import Iterable
from unicodedata import normalize
from xml.etree.ElementTree import Element

from cenote_pipeline.readers.office.markup import attribute

_SIMPLE = re.compile(r"[\d.]+|[^\W\d_]+|.?|\([^()]*\)")
# PowerPoint stores the italic letters of a formula as signs of their own, which no search finds.
_MATH_LETTERS = re.compile("[\u210e\U0001d434-\U0001d467\U0001d6e2-\U0001d71b]+")
_MARKS = {"sub": "_", "sup": "^", "lim": "_"}


def office_math(node: Element) -> str:
    """An element of Office Math, which Word and PowerPoint use."""
    match node.tag:
        case "t":
            return _MATH_LETTERS.sub(lambda found: normalize("NFKC", found[0]), node.text or "")
        case "del" | "moveFrom":
            return ""
        case "f":
            bar = "¦" if attribute(node, "fPr/type") == "noBar" else "/"
            return _grouped(_part(node, "num")) + bar + _grouped(_part(node, "den"))
        case "sub" | "sup" | "lim":
            text = _children(node)
            return text and _MARKS[node.tag] + _grouped(text)
        case "sSup" if node.find("e/f") is not None:
            return f"({_part(node, 'e')})^{_grouped(_part(node, 'sup'))}"
        case "limUpp":
            return f"{_part(node, 'e')}^{_grouped(_part(node, 'lim'))}"
        case "rad":
            return _root(_part(node, "e"), _part(node, "deg"))
        case "nary":
            limits = "".join(office_math(child) for child in node if child.tag in _MARKS)
            return f"{attribute(node, 'naryPr/chr') or '∫'}{limits} {_part(node, 'e')}"
        case "func":
            argument = _part(node, "e")
            return _part(node, "fName") + (argument if argument[:1] == "(" else f"({argument})")
        case "d":
            return _delimited(node)
        case "acc":
            return _part(node, "e") + (attribute(node, "accPr/chr") or "\u0302")
        case "bar":
            return _grouped(_part(node, "e")) + "\u0305"
        case "m":
            return _joined("; ", node.iterfind("mr"))
        case "mr":
            return _joined(", ", node.iterfind("e"))
        case "eqArr" | "oMathPara":
            return _joined("; ", node)
    return _children(node)


def mathml(node: Element) -> str:
    """An element of MathML, which OpenDocument uses."""
    parts = [mathml(child) for child in node]
    match node.tag, parts:
        case "annotation" | "annotation-xml", _:
            return ""
        case "mfrac", [above, below]:
            return f"{_grouped(above)}/{_grouped(below)}"
        case "msup" | "mover", [base, above]:
            return f"{base}^{_grouped(above)}"
        case "msub" | "munder", [base, below]:
            return f"{base}_{_grouped(below)}"
        case "msubsup" | "munderover", [base, below, above]:
            return f"{base}_{_grouped(below)}^{_grouped(above)} "
        case "mroot", [base, degree]:
            return _root(base, degree)
        case "msqrt", _:
            return _root("".join(parts), "")
        case "mtable" | "mtr", _:
            return ("; " if node.tag == "mtable" else ", ").join(parts)
    return (node.text or "").strip() + "".join(parts)


def _children(node: Element) -> str:
    """The children in a row, with a space where an exponent or divisor would run into the next."""
    text, is_open = "", False
    for child in node:
        if part := office_math(child):
            text += " " + part if is_open and part[0].isalnum() else part
            is_open = child.tag in ("f", "sSup", "sSub", "sSubSup", "rad") and part[-1].isalnum()
    return text


def _part(node: Element, name: str) -> str:
    return "".join(_children(child) for child in node.iterfind(name))


def _joined(separator: str, nodes: Iterable[Element]) -> str:
    return separator.join(filter(None, map(office_math, nodes)))


def _delimited(node: Element) -> str:
    opening, separator, closing = (
        default if (sign := attribute(node, f"dPr/{name}")) is None else sign
        for name, default in (("begChr", "("), ("sepChr", "|"), ("endChr", ")"))
    )
    return opening + _joined(separator, node.iterfind("e")) + closing


def _root(base: str, degree: str) -> str:
    return f"{_grouped(base)}^(1/{_grouped(degree)})" if degree else f"√{_grouped(base)}"


def _grouped(text: str) -> str:
    return text if _SIMPLE.fullmatch(text) else f"({text})"
