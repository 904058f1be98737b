"""How the cells of a workbook look: their number formats, their type and their colours."""

from typing import NamedTuple
from xml.etree.ElementTree import Element

from cenote_pipeline.readers.office.colors import BLACK, WHITE, Color, Theme, color_of, lightened
from cenote_pipeline.readers.office.markup import attribute, integer, is_true
from cenote_pipeline.readers.office.number_formats import BUILT_IN
from cenote_pipeline.readers.office.sheets import Look, look_of

_THEME_ORDER = ("lt1", "dk1", "lt2", "dk2", *(f"accent{number}" for number in range(1, 7)))
# The start of the old palette, which has its first eight colours twice; and the system's two.
_PALETTE = dict(enumerate("000000 FFFFFF FF0000 00FF00 0000FF FFFF00 FF00FF 00FFFF".split() * 2))  # noqa: SIM905
_PALETTE |= {64: "000000", 65: "FFFFFF"}


class Rule(NamedTuple):
    """What conditional formatting does to a cell."""

    colors: bool = True
    strikes: bool = False


class Styles:
    """`looks` and `rules` are by the numbers that cells and conditions give, as written."""

    def __init__(self, root: Element, theme: Theme, *, from_1904: bool) -> None:
        self._theme = theme
        own = (color.get("rgb", "") for color in root.iterfind("colors/indexedColors/*"))
        self._palette = _PALETTE | dict(enumerate(own))
        codes = BUILT_IN | {
            integer(custom.get("numFmtId")): custom.get("formatCode", "")
            for custom in root.iterfind("numFmts/numFmt")
        }
        fonts, fills = (dict(enumerate(root.iterfind(path))) for path in ("fonts/*", "fills/*"))
        fills.pop(0, None)  # Excel takes the first for none, whatever it says.
        self.looks: dict[str, Look] = {}
        for index, style in enumerate(root.iterfind("cellXfs/xf")):
            font = fonts.get(integer(style.get("fontId")), Element("font"))
            fill = fills.get(integer(style.get("fillId")), Element("fill"))
            pattern = attribute(fill, "patternFill", "patternType") or "none"
            is_filled = pattern != "none" or fill.find("gradientFill") is not None
            solid = self._color(fill.find("patternFill/fgColor")) if pattern == "solid" else None
            self.looks[str(index)] = look_of(
                codes.get(integer(style.get("numFmtId")), ""),
                self.ink(font),
                solid if is_filled else WHITE,
                is_filled=is_filled,
                is_bold=has(font, "b"),
                is_struck=has(font, "strike"),
                from_1904=from_1904,
            )
        self.rules = {
            str(index): Rule(
                rule.find("fill") is not None or rule.find("font/color") is not None,
                any(has(font, "strike") for font in rule.iterfind("font")),
            )
            for index, rule in enumerate(root.iterfind("dxfs/dxf"))
        }

    def ink(self, font: Element) -> Color | None:
        stated = font.find("color")
        return BLACK if stated is None or is_true(stated.get("auto")) else self._color(stated)

    def _color(self, stated: Element | None) -> Color | None:
        if stated is None:
            return None
        if 0 <= (number := integer(stated.get("theme"), -1)) < len(_THEME_ORDER):
            color = self._theme.named(_THEME_ORDER[number])
        else:
            color = color_of(
                stated.get("rgb") or self._palette.get(integer(stated.get("indexed"), -1))
            )
        try:
            tint = min(max(-1.0, float(stated.get("tint", 0))), 1.0)
        except ValueError:
            return None
        return lightened(color, 1 - abs(tint), max(tint, 0)) if color and tint else color


def has(font: Element, look: str) -> bool:
    return any(is_true(flag.get("val", "1")) for flag in font.iterfind(look))
