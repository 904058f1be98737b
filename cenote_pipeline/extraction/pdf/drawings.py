"""The lines that a page draws, as far as they may be a table's."""

from liteparse.types import VectorGraphics

from cenote_pipeline.extraction.layout.page import Box

_THICKEST_RULE = 3.0
_WHITE, _CLEAR = "ffffffff", "00"  # ARGB


def rules_and_shade_edges(graphics: VectorGraphics | None) -> tuple[list[Box], list[Box]]:
    """Level and upright lines: those drawn as such, and the edges of shaded areas."""
    if graphics is None:
        return [], []
    rules = [
        Box(min(a.x1, a.x2), min(a.y1, a.y2), max(a.x1, a.x2), max(a.y1, a.y2))
        for a in graphics.lines
        if a.stroke
    ]
    edges = []
    for shape in graphics.shapes:
        if not shape.fill or shape.has_curve or (shape.fill_color or "").startswith(_CLEAR):
            continue
        left, top, width, height = shape.bbox
        right, bottom = left + width, top + height
        if height <= min(width, _THICKEST_RULE):
            rules.append(Box(left, top + height / 2, right, top + height / 2))
        elif width <= _THICKEST_RULE:
            rules.append(Box(left + width / 2, top, left + width / 2, bottom))
        elif shape.fill_color != _WHITE:
            edges += [Box(left, y, right, y) for y in (top, bottom)]
            edges += [Box(x, top, x, bottom) for x in (left, right)]
    return _joined(rules), _joined(edges)


def _joined(rules: list[Box]) -> list[Box]:
    """Whole lines from the strokes that word processors draw cell by cell."""
    across = [rule for rule in rules if rule.width > rule.bottom - rule.top]
    down = [_mirrored(rule) for rule in rules if rule.width < rule.bottom - rule.top]
    return [*_joined_across(across), *map(_mirrored, _joined_across(down))]


def _mirrored(box: Box) -> Box:
    return Box(box.top, box.left, box.bottom, box.right)


def _joined_across(rules: list[Box]) -> list[Box]:
    levels: list[list[Box]] = []
    for rule in sorted(rules, key=lambda rule: rule.top):
        if not levels or rule.top - levels[-1][0].top > 1.5:
            levels.append([])
        levels[-1].append(rule)
    joined: list[Box] = []
    for level in levels:
        y = level[0].top
        for rule in sorted(level, key=lambda rule: rule.left):
            if joined and joined[-1].top == y and rule.left <= joined[-1].right + 2:
                joined[-1].right = max(joined[-1].right, rule.right)
            else:
                joined.append(Box(rule.left, y, rule.right, y))
    return [rule for rule in joined if rule.width > 6]
