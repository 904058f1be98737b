"""Word's styles: what a paragraph or a run inherits."""

import re
from typing import NamedTuple
from xml.etree.ElementTree import Element

from cenote_pipeline.readers.office.markup import attribute, integer, is_true

Formatting = dict[str, str]
"""Properties by element name, such as `outlineLvl` or `vanish`, each with its value."""

# Word stores built-in names in English, whatever it shows. Other programs store what they show.
_HEADING = re.compile(
    r"(?:heading|überschrift|titre|t[ií]tulo|titolo|kop|rubrik|overskrift|otsikko|nagłówek|nadpis"
    r"|başlık|заголовок|标题|標題|見出し|제목) ?([1-9])"
)
_BODY_TEXT = 9


class Style(NamedTuple):
    """A style with all that it inherits. `names` and `ids` run from it to its last ancestor."""

    ids: tuple[str, ...]
    names: tuple[str, ...]
    paragraph: Formatting
    run: Formatting


class Styles:
    """The styles of one document."""

    def __init__(self, root: Element) -> None:
        self._defined = {style.get("styleId", ""): style for style in root.iterfind("style")}
        self._resolved: dict[str, Style] = {}
        self.default_run = formatting(root.find("docDefaults/rPrDefault/rPr"))
        defaults = (
            key
            for key, style in self._defined.items()
            if is_true(style.get("default")) and style.get("type") == "paragraph"
        )
        self.default_id = next(defaults, "")

    def __getitem__(self, style_id: str) -> Style:
        if style_id not in self._resolved:
            self._resolved[style_id] = self._resolve(style_id)
        return self._resolved[style_id]

    def marks_first_row(self, table_style_id: str) -> bool:
        """Whether a table's style gives the first row a look of its own."""
        styles = (self._defined.get(key) for key in self[table_style_id].ids)
        path = "tblStylePr[@type='firstRow']"
        return any(style is not None and style.find(path) is not None for style in styles)

    def _resolve(self, style_id: str) -> Style:
        lineage: dict[str, Element] = {}
        while style_id and style_id not in lineage:
            lineage[style_id] = self._defined.get(style_id, Element("style"))
            style_id = attribute(lineage[style_id], "basedOn") or ""
        names = tuple((attribute(style, "name") or key).lower() for key, style in lineage.items())
        paragraph: Formatting = {}
        run: Formatting = {}
        for name, style in reversed(list(zip(names, lineage.values(), strict=True))):
            if heading := _HEADING.fullmatch(name):
                paragraph["outlineLvl"] = str(int(heading[1]) - 1)
            paragraph |= formatting(style.find("pPr"))
            run |= formatting(style.find("rPr"))
        return Style(tuple(lineage), names, paragraph, run)


def formatting(properties: Element | None) -> Formatting:
    """The properties that a `pPr` or `rPr` element sets. What they were before a change is not."""
    found: Formatting = {}
    for child in () if properties is None else properties:
        if child.tag == "numPr":
            found |= formatting(child)
        elif child.tag != "rFonts":
            found[child.tag] = child.get("val", "1")
        elif font := child.get("asciiTheme") or child.get("ascii"):
            found["font"] = font
    return found


def heading_level(paragraph: Formatting) -> int:
    """From 1, or 0 for body text."""
    level = integer(paragraph.get("outlineLvl"), _BODY_TEXT)
    return level + 1 if 0 <= level < _BODY_TEXT else 0
