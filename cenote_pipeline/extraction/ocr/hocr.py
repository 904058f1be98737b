"""Tesseract's hOCR output as lines on a page."""

from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import NamedTuple
from xml.etree import ElementTree

from cenote_pipeline.extraction.layout.page import Box, Line
from cenote_pipeline.extraction.layout.scripts import space_between

_XHTML = "{http://www.w3.org/1999/xhtml}"
# What Tesseract makes of a bullet, which most of its languages have no letter for.
_BULLETS = frozenset("¢«»°*®©+e。・")


class Reading(NamedTuple):
    """A line, how sure Tesseract is of it from 0 to 1, and whether it runs up or down the page."""

    line: Line
    confidence: float
    is_sideways: bool


def parse_hocr(hocr: bytes, dpi: float) -> list[Reading]:
    """The lines in Tesseract's reading order, measured in points."""
    readings = []
    for area in ElementTree.fromstring(hocr).iterfind(f".//{_XHTML}div[@class='ocr_carea']"):
        column = Box(*(side * 72 / dpi for side in _numbers(area, "bbox")))
        for paragraph in area:
            for index, reading in enumerate(_readings(paragraph, 72 / dpi)):
                reading.line.column, reading.line.opens = column, index == 0
                readings.append(reading)
    _even_out([reading.line for reading in readings])
    return readings


def _numbers(element: ElementTree.Element, name: str) -> list[float]:
    for field in element.get("title", "").split(";"):
        key, _, values = field.strip().partition(" ")
        if key == name:
            return [float(value) for value in values.split()]
    return []


def _readings(paragraph: ElementTree.Element, scale: float) -> Iterator[Reading]:
    for element in paragraph:
        words = [(word, text) for word in element if (text := "".join(word.itertext()).strip())]
        if not words:
            continue
        left, top, right, bottom = (side * scale for side in _numbers(element, "bbox"))
        size = max(1, scale * (_numbers(element, "x_size") or [0])[0])
        texts = [text for _, text in words]
        boxes = [_numbers(word, "bbox") for word, _ in words]
        sure = sum(_numbers(word, "x_wconf")[0] * len(text) for word, text in words)
        is_sideways = bottom - top > 2 * (right - left) and len("".join(texts)) > 3
        if baseline := _numbers(element, "baseline"):
            # The box of a slanting line is too tall, and that of "as" is lower than that of "Ty".
            level = bottom + baseline[1] * scale
            top, bottom = level - 0.8 * size, level + 0.2 * size
        line = Line(left, top, right, bottom, _text(texts), size)
        line.tabbed = any((b[0] - a[2]) * scale > 2 * size for a, b in pairwise(boxes))
        yield Reading(line, sure / sum(map(len, texts)) / 100, is_sideways)


def _text(words: list[str]) -> str:
    if len(words) > 1 and words[0] in _BULLETS and not (words[0] == "e" and words[1].islower()):
        return f"• {_text(words[1:])}"
    return words[0] + "".join(space_between(a, b) + b for a, b in pairwise(words))


def _even_out(lines: list[Line]) -> None:
    """Measured sizes scatter. Those near the usual one become it, and the others whole points."""
    if not lines:
        return
    usual = median(line.size for line in lines for _ in range(len(line.text) // 10 + 1))
    for line in lines:
        line.size = max(1, round(usual if 0.75 < line.size / usual < 1.22 else line.size))
