"""What LaTeX's common commands stand for. The signs and accents are pylatexenc's."""

import re
from functools import cache, lru_cache

from pylatexenc.latex2text import LatexNodes2Text

HEADINGS = ("part", "chapter", "section", "subsection", "subsubsection", "paragraph")
ACCENTS = frozenset("'`^\"~=.uvHcdbrk")
REFERENCES = {
    "ref", "eqref", "pageref", "autoref", "cref", "Cref", "vref", "cite", "citep", "citet",
    "citealp", "citeauthor", "parencite", "textcite", "autocite", "footcite",
}  # fmt: skip
INCLUSIONS = {
    "input", "include", "subfile", "lstinputlisting", "verbatiminput", "bibliography",
}  # fmt: skip
_UNSHOWN = {
    "{": "label index glossary pagestyle thispagestyle pagenumbering bibliographystyle hspace "
    "vspace hypersetup lstset selectlanguage foreignlanguage phantom hphantom vphantom nocite "
    "graphicspath hyphenation markright cline noalign linespread captionsetup stepcounter "
    "newlength includeonly geometry hyperlink hypertarget enlargethispage ding usetheme",
    "[{": "documentclass usepackage includegraphics color textcolor colorbox rowcolor cellcolor "
    "rotatebox scalebox",
    "{{": "setlength addtolength setcounter addtocounter markboth resizebox fontsize let",
    "[{{": "rule",
    "{{{": "addcontentsline definecolor",
    "{[[{{": "newenvironment renewenvironment",
    "{[{[": "newtheorem",
    "{[": "newcounter",
    "{[[": "raisebox",
    "[[[{": "parbox",
    "[[": "makebox framebox shortstack makecell",
    "[": "toprule midrule bottomrule addlinespace linebreak pagebreak footnotemark hyperref",
}
UNSHOWN = {name: signature for signature, names in _UNSHOWN.items() for name in names.split()}
"""The arguments that are no text, as `Stream.skip` takes them. Any after those are."""
ENVIRONMENT_ARGUMENTS = {
    **dict.fromkeys(("tabular", "longtable", "thebibliography", "multicols", "column"), "[{"),
    **dict.fromkeys(("subfigure", "subtable", "minipage"), "[[[{"),
    **dict.fromkeys(("tabular*", "tabularx", "tabulary", "wrapfigure", "wraptable"), "[{[{"),
    **dict.fromkeys(("figure", "figure*", "table", "table*", "itemize", "description"), "["),
    **dict.fromkeys(("enumerate", "frame", "columns", "algorithm", "algorithmic"), "["),
    "list": "{{",
}
_SIGNS = {
    **dict.fromkeys((" ", "\n", ",", ";", ":", "quad", "qquad", "hfill", "xspace", ">"), " "),
    **dict.fromkeys(("today", "!", "-", "/", "@"), ""),
    "TeX": "TeX",
    "LaTeX": "LaTeX",
    "LaTeXe": "LaTeX2e",
    "BibTeX": "BibTeX",
    "and": ", ",
    "pounds": "£",
    "euro": "€",
    "S": "§",
    "P": "¶",
    "newline": "\n",
    "checkmark": "✓",
}
_MACRO = re.compile(r"\\([a-zA-Z]+|.)")


@lru_cache(maxsize=4096)
def sign(name: str) -> str | None:
    """The characters of a command without arguments, or None if it is not known as one."""
    text = getattr(_library().latex_context.get_macro_spec(name), "simplify_repl", None)
    is_plain = isinstance(text, str) and (text == "%" or "%" not in text)
    return _SIGNS.get(name, text if is_plain else None)


def accented(accent: str, text: str) -> str:
    if not text[:1].isalpha():
        return text or (accent if accent in "~^" else "")
    return str(_library().latex_to_text(f"\\{accent}{{{text[0]}}}")) + text[1:]


def inline_formula(source: str) -> str:
    """Its signs, if it is as simple as `\\pm 3`. Any other stays LaTeX, which loses no meaning."""
    if re.search("[_^{]", source) or any(sign(name) is None for name in _MACRO.findall(source)):
        return f"${source}$"
    return _MACRO.sub(lambda macro: sign(macro[1]) or "", source)


@cache
def _library() -> LatexNodes2Text:
    return LatexNodes2Text()
