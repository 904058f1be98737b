"""Which shape lies over which in a .ppt file. The converter puts all text in front."""

import re
import struct
from collections import Counter, defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement

from cenote_pipeline.readers.office.drawn_shapes import rect_of
from cenote_pipeline.readers.office.markup import attribute
from cenote_pipeline.readers.office.placeholders import frame_of

_SLIDE, _UNITS_PER_POINT = 0x3EE, 8
_SHAPE = b"\x0f\x00\x04\xf0"
_ANCHOR = re.compile(rb"(?s)\x00\x00\x10\xf0\x08\x00\x00\x00(.{8})")
_PROPERTIES = re.compile(rb"(?s)([\x03\x13#3CScs\x83\x93\xa3\xb3\xc3\xd3\xe3\xf3].)\x0b\xf0.{4}")
_ANIMATION = re.compile(rb"\x0f\x00\x14\x10|\x00\x00\xfb\x2a")
_FILL_KIND, _OPACITY, _OPAQUE = 0x180, 0x182, 0x10000
_TELLING_TEXTS = 3  # by which slides with the same boxes are told apart
_Sides = tuple[int, ...]


class Order:
    """The boxes of each stored slide from the back, by which a converted slide is recognized."""

    def __init__(self, stream: bytes) -> None:
        self._slides: list[dict[_Sides, int]] = []
        self._slides_with: defaultdict[_Sides, list[int]] = defaultdict(list)
        self._stored = list(_slides(stream))
        for number, slide in enumerate(self._stored):
            shapes = [shape for part in slide.split(_SHAPE) if (shape := _shape(part))]
            counts = Counter(sides for sides, _ in shapes)
            is_still = not _ANIMATION.search(slide)
            sure = [sides for sides, is_plain in shapes if is_plain and counts[sides] == 1]
            self._slides.append({sides: place for place, sides in enumerate(sure) if is_still})
            for sides in counts:
                self._slides_with[sides].append(number)

    def restore(self, slide: Element) -> None:
        """A shape whose place in the order is not sure is marked as animated, and so left alone."""
        tree, timing = slide.find("cSld/spTree"), SubElement(slide, "timing")
        if tree is None:
            return
        boxes = {node: _sides(frame) for node in tree if (frame := frame_of([node])) is not None}
        votes = Counter(
            n for sides in set(boxes.values()) for n in self._slides_with.get(sides, ())
        )
        most = max(votes.values(), default=0)
        texts = [own.text for own in slide.iter("t") if own.text][:_TELLING_TEXTS]
        forms = [
            text.encode(code, "replace") for text in texts for code in ("utf-16-le", "latin-1")
        ]
        alike = {n: sum(x in self._stored[n] for x in forms) for n in votes if votes[n] == most}
        most = max(alike.values(), default=0)
        best = [self._slides[number] for number, count in alike.items() if count == most]
        own = [
            {sides: known[sides] for sides in boxes.values() if sides in known} for known in best
        ]
        places = own[0] if own and all(other == own[0] for other in own) else {}
        counts = Counter(boxes.values())
        sure = {
            node: places[sides]
            for node, sides in boxes.items()
            if sides in places and counts[sides] == 1
        }
        for node in boxes.keys() - sure.keys():
            SubElement(timing, "spTgt", spid=attribute(node, "*/cNvPr", "id") or "")
        tree[:] = sorted(tree, key=lambda node: sure.get(node, -1))


def _slides(stream: bytes) -> Iterator[bytes]:
    start = 0
    while start + 8 <= len(stream):
        kind, size = struct.unpack_from("<2xHI", stream, start)
        if kind == _SLIDE:
            yield stream[start : start + 8 + size]
        start += 8 + size


def _shape(record: bytes) -> tuple[_Sides, bool] | None:
    """Its sides, and whether its fill is plain and opaque, as the converter makes every fill."""
    if not (anchor := _ANCHOR.search(record)):
        return None
    top, left, right, bottom = struct.unpack("<4h", anchor[1])
    stated: dict[int, int] = {}
    if found := _PROPERTIES.search(record):
        table = record[found.end() :][: 6 * (int.from_bytes(found[1], "little") >> 4)]
        stated = dict(struct.iter_unpack("<HI", table[: len(table) // 6 * 6]))
    is_plain = stated.get(_OPACITY, _OPAQUE) == _OPAQUE and not stated.get(_FILL_KIND)
    return (left, top, right, bottom), is_plain


def _sides(frame: Element) -> _Sides:
    return tuple(round(side * _UNITS_PER_POINT) for side in rect_of(frame))
