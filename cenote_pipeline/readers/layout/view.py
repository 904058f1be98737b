"""From the upright page on which text is laid out, back to the page as a viewer shows it."""

from collections.abc import Callable
from math import ceil, floor
from typing import NamedTuple

from cenote_pipeline.document.model import PAGE_STEPS, PageBox

Point = tuple[float, float]


class View(NamedTuple):
    """Where the layout's origin is shown, and how far one point `across` or `down` moves that.

    All three are in fractions of the shown page, which may be turned, slanted or cropped.
    """

    page: int
    origin: Point = (0, 0)
    across: Point = (1, 0)
    down: Point = (0, 1)

    @classmethod
    def of(cls, page: int, shown: Callable[[float, float], Point]) -> "View":
        """From any function that only turns, scales and shifts."""
        (x, y), (x1, y1), (x2, y2) = shown(0, 0), shown(1, 0), shown(0, 1)
        return cls(page, (x, y), (x1 - x, y1 - y), (x2 - x, y2 - y))

    def point(self, x: float, y: float) -> Point:
        _, origin, across, down = self
        return origin[0] + x * across[0] + y * down[0], origin[1] + x * across[1] + y * down[1]

    def sides(
        self, left: float, top: float, right: float, bottom: float
    ) -> tuple[int, int, int, int]:
        """Those of the box around a box, in `PAGE_STEPS`, as far as the page goes."""
        x, y = self.point((left + right) / 2, (top + bottom) / 2)
        width, height = (right - left) / 2, (bottom - top) / 2
        wide = abs(width * self.across[0]) + abs(height * self.down[0])
        high = abs(width * self.across[1]) + abs(height * self.down[1])
        return (
            floor(_on_page(x - wide)),
            floor(_on_page(y - high)),
            ceil(_on_page(x + wide)),
            ceil(_on_page(y + high)),
        )

    def box(self, *sides: float) -> PageBox:
        return PageBox(self.page, *(side / PAGE_STEPS for side in self.sides(*sides)))

    def first_side(self, is_right_to_left: bool) -> int:
        """The side at which a line begins, as `Spot.begins_at` counts them."""
        x, y = self.across
        side = (0 if x > 0 else 2) if abs(x) > abs(y) else (1 if y > 0 else 3)
        return (side + 2 * is_right_to_left) % 4


def _on_page(fraction: float) -> float:
    return fraction * PAGE_STEPS if 0 <= fraction <= 1 else PAGE_STEPS * (fraction > 1)
