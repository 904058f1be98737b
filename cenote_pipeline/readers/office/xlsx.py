"""The sheets of an .xlsx or .xlsm file. They are parsed here, since calamine drops formats."""

import re
from collections.abc import Iterator
from functools import lru_cache
from xml.etree.ElementTree import Element

from cenote_pipeline.document.flow import Item, Omitted, Text
from cenote_pipeline.readers.damage import corrupt, parser_errors
from cenote_pipeline.readers.grids.cells import Grid
from cenote_pipeline.readers.limits import check_pages
from cenote_pipeline.readers.office import drawing
from cenote_pipeline.readers.office.check_boxes import add_check_boxes
from cenote_pipeline.readers.office.markup import attribute, integer, is_true, within
from cenote_pipeline.readers.office.number_formats import BUILT_IN, Formatter, formatter, general
from cenote_pipeline.readers.office.package import Package
from cenote_pipeline.readers.office.sheets import Sheet
from cenote_pipeline.readers.office.symbols import joined, raised, struck

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_RANGE = re.compile(r"([A-Z]{1,3})(\d+):([A-Z]{1,3})(\d+)")
_MARGIN_CODES = re.compile(r'&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|[A-Z])')


class Workbook:
    """The strings and formats that a file's sheets share."""

    def __init__(self, package: Package, part: str) -> None:
        self._package, self._part = package, part
        self._root = package.xml(part)
        if self._root.tag != "workbook":
            raise corrupt("workbook")
        styles = package.optional_xml(package.related(part, "styles"))
        from_1904 = is_true(attribute(self._root, "workbookPr", "date1904"))
        self._formats = _formats(styles, from_1904)
        self._bold, self._struck = _styles_with(styles, "b"), _styles_with(styles, "strike")
        # Each string as it reads in a plain cell and, if the file has such, in a struck one.
        self._strings: dict[bool, list[str]] = {False: [], bool(self._struck): []}
        strings = package.related(part, "sharedStrings")
        for piece in package.pieces(strings, "si") if strings and strings in package else ():
            if piece.tag == "si":
                for is_struck, texts in self._strings.items():
                    texts.append(_string(piece, is_struck))

    def sheets(self) -> Iterator[Sheet]:
        listed = self._root.findall("sheets/sheet")
        check_pages(len(listed), "sheets", self._package.settings)
        for entry in listed:
            sheet = Sheet(entry.get("name", ""), entry.get("state", "visible") != "visible")
            part = self._package.target(self._part, entry.get("r:id"))
            if part and not sheet.is_hidden:
                self._fill(sheet, part)
            yield sheet

    def _fill(self, sheet: Sheet, part: str) -> None:
        number = 0
        for piece in self._package.pieces(part, "row"):
            if piece.tag == "row":
                number = integer(piece.get("r"), number + 1)
                self._add_row(sheet.grid, number, piece)
            else:
                sheet.grid.spans = dict(_spans(piece))
                for margin in piece.iterfind("headerFooter/*"):
                    sheet.extras.append(Omitted(_MARGIN_CODES.sub(" ", margin.text or "")))
        for link in self._package.links(part).values():
            if link.kind == "vmlDrawing" and link.part in self._package:
                with self._package.open(link.part) as stream, parser_errors("zip container"):
                    drawn = stream.read()
                add_check_boxes(sheet.grid, drawn.decode(errors="replace"))
        sheet.grid.rows = dict(sorted(sheet.grid.rows.items()))
        sheet.extras += self._attachments(part)

    def _add_row(self, grid: Grid, number: int, row: Element) -> None:
        cells, column, is_bold = {}, 0, True
        for cell in row:
            reference = cell.get("r")
            column = _column(reference.rstrip("0123456789")) if reference else column + 1
            if len(cell) and (text := self._shown(cell).strip()):
                cells[column] = text
                is_bold = is_bold and cell.get("s") in self._bold
        if cells:
            grid.rows[number] = dict(sorted((grid.rows.get(number, {}) | cells).items()))
            if is_bold:
                grid.bold_rows.add(number)

    def _shown(self, cell: Element) -> str:
        is_struck = cell.get("s") in self._struck
        kind, value = cell.get("t", "n"), cell.findtext("v")
        if (inline := cell.find("is")) is not None:
            return _string(inline, is_struck)
        if kind == "s" and value:
            if not 0 <= (index := integer(value, -1)) < len(self._strings[is_struck]):
                raise corrupt("workbook")
            return self._strings[is_struck][index]
        text = self._value(cell, kind, value)
        return struck(text) if is_struck else text

    def _value(self, cell: Element, kind: str, value: str | None) -> str:
        if not value:
            # Only a spreadsheet program calculates. A file that none has saved holds no results.
            formula = cell.findtext("f") if kind == "n" else None
            return f"={formula}" if formula else ""
        if kind == "b":
            return "TRUE" if is_true(value) else "FALSE"
        if kind == "d":
            return value.removesuffix("Z").removesuffix("T00:00:00").replace("T", " ")
        try:
            number = float(value) if kind == "n" else None
        except ValueError:
            number = None
        if number is None:
            return _unescaped(value)
        return self._formats.get(cell.get("s", "0"), general)(number)

    def _attachments(self, part: str) -> Iterator[Item]:
        """Text boxes and the titles of charts, whose values are in the cells; and comments."""
        package = self._package
        if drawn := package.related(part, "drawing"):
            for node in within(package.optional_xml(drawn), "sp", "graphicData"):
                if node.tag == "sp":
                    # A check box has a hidden twin here, with its caption.
                    if not is_true(attribute(node, "*/cNvPr", "hidden")):
                        yield from drawing.paragraphs(node.find("txBody"))
                elif chart := package.target(drawn, attribute(node, "chart", "r:id")):
                    yield Text(drawing.chart_title(package.optional_xml(chart)))
                else:
                    yield from drawing.graphic(package, drawn, node)
        for comment in package.optional_xml(package.related(part, "comments")).iter("text"):
            yield Omitted(f"Comment: {_string(comment)}")


def _formats(styles: Element, from_1904: bool) -> dict[str, Formatter]:
    codes = BUILT_IN | {
        integer(custom.get("numFmtId")): custom.get("formatCode", "")
        for custom in styles.iterfind("numFmts/numFmt")
    }
    return {
        str(index): formatter(codes.get(integer(style.get("numFmtId")), ""), from_1904=from_1904)
        for index, style in enumerate(styles.iterfind("cellXfs/xf"))
    }


def _has(font: Element, look: str) -> bool:
    return any(is_true(flag.get("val", "1")) for flag in font.iterfind(look))


def _styles_with(styles: Element, look: str) -> set[str]:
    fonts = {index for index, font in enumerate(styles.iterfind("fonts/font")) if _has(font, look)}
    cell_styles = enumerate(styles.iterfind("cellXfs/xf"))
    return {str(index) for index, style in cell_styles if integer(style.get("fontId")) in fonts}


def _spans(sheet: Element) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    for merged in sheet.iterfind("mergeCells/mergeCell"):
        if corners := _RANGE.fullmatch(merged.get("ref", "")):
            top, left = int(corners[2]), _column(corners[1])
            height, width = int(corners[4]) - top + 1, _column(corners[3]) - left + 1
            if height > 0 and width > 0:
                yield (top, left), (height, width)


def _string(item: Element, in_struck_cell: bool = False) -> str:
    """Plain or formatted text, without the pronunciation that Japanese Excel stores beside it."""
    text = item.findtext("t", "")
    parts = [struck(text) if in_struck_cell else text]
    for run in item.findall("r"):
        text, font = run.findtext("t", ""), run.find("rPr")
        text = raised(text) if attribute(font, "vertAlign") == "superscript" else text
        is_struck = in_struck_cell if font is None else _has(font, "strike")
        parts.append(struck(text) if is_struck else text)
    return _unescaped(joined(parts))


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text) if "_x" in text else text


@lru_cache(maxsize=16_384)
def _column(letters: str) -> int:
    number = 0
    for letter in letters[:3].upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number
