"""From a PDF's own coordinates, which run upwards, to those in which some text stands upright."""

from math import cos, radians, sin

from pypdfium2.raw import FS_RECTF

from cenote_pipeline.readers.layout.page import Box

Sides = tuple[float, float, float, float]
"""Left, bottom, right and top, as PDFium gives them."""


class Frame:
    """The page as seen by a reader of text that runs at `angle` degrees against the clock."""

    def __init__(self, page: Sides, angle: int) -> None:
        self._cos, self._sin = round(cos(radians(angle)), 9), round(sin(radians(angle)), 9)
        self._left = self._top = 0.0
        whole = self.box(page)
        self._left, self._top = whole.left, whole.top
        self.width, self.height = whole.width, whole.bottom - whole.top

    def point(self, x: float, y: float) -> tuple[float, float]:
        return x * self._cos + y * self._sin - self._left, x * self._sin - y * self._cos - self._top

    def end(self, letter: FS_RECTF) -> tuple[float, float, float]:
        """The right edge, the level of the middle and the height of a letter's box."""
        top, bottom = letter.top, letter.bottom
        if self._cos == 1:  # This is asked for every word, and nearly all are upright.
            return letter.right - self._left, -(top + bottom) / 2 - self._top, top - bottom
        box = self.box((letter.left, bottom, letter.right, top))
        return box.right, box.y, box.bottom - box.top

    def box(self, sides: Sides) -> Box:
        (x1, y1), (x2, y2) = self.point(*sides[:2]), self.point(*sides[2:])
        return Box(min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))
