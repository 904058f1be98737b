"""Takes out of an OpenDocument file what its author covered, parked or wrote invisibly."""

import re
from collections.abc import Iterator
from functools import cache, partial
from itertools import takewhile
from xml.etree.ElementTree import Element

from cenote_pipeline.readers.office.colors import BLACK, WHITE, Color, color_of, is_lost
from cenote_pipeline.readers.office.markup import is_true
from cenote_pipeline.readers.office.odf_styles import Styles
from cenote_pipeline.readers.office.package import Package
from cenote_pipeline.readers.office.pictures import has_no_holes
from cenote_pipeline.readers.office.stacking import Frame, Layer, Paragraph, Rect, Run, Stack

_LENGTH = re.compile(r"(-?\d*\.?\d+)(cm|mm|in|pt)")
_POINTS = {"cm": 72 / 2.54, "mm": 72 / 25.4, "in": 72, "pt": 1}
_SHAPES = ("frame", "custom-shape", "rect", "ellipse", "circle", "path", "polygon", "caption")
_BOXES = ("rectangle", "round-rectangle", "ooxml-rect", "ooxml-roundRect")
_GROUNDS = ("section", "table", "table-row", "table-cell")
_SHARES = {"center": 0.5, "middle": 0.5, "end": 1, "right": 1, "bottom": 1}
_SLIDE_SIZE, _TEXT_SIZE, _LONGEST_PAGE = 18, 12, 1600  # points
_MOST_PARAGRAPHS = 60  # under one shape
_ANYWHERE = Rect(float("-inf"), float("-inf"), float("inf"), float("inf"))
_Look = dict[str, str]


def points(length: str | None, usual: float = 0) -> float:
    found = _LENGTH.fullmatch(length or "")
    return float(found[1]) * _POINTS[found[2]] if found else usual


def bounds(node: Element) -> Rect | None:
    if not all(_LENGTH.fullmatch(node.get(name, "")) for name in ("x", "y", "width", "height")):
        return None
    left, top = points(node.get("x")), points(node.get("y"))
    return Rect(left, top, left + points(node.get("width")), top + points(node.get("height")))


def ink_of(look: _Look) -> Color | None:
    """Automatic letters turn white on a dark ground, but a marker over them is meant to hide."""
    if is_true(look.get("text-outline")) or look.get("text-shadow", "none") != "none":
        return None
    if is_true(look.get("use-window-font-color")) or "color" not in look:
        return BLACK if color_of(look.get("background-color")) else None
    return color_of(look["color"])


class Hider:
    """Changes the file's XML. Each method gives the texts that went."""

    def __init__(self, package: Package, styles: Styles, shared: Element) -> None:
        self._package, self._styles = package, styles
        self._masters = {
            own.get("name"): own for own in shared.iterfind("master-styles/master-page")
        }
        self._pages = {
            layout.get("name"): own.attrib | {"image": str(len(own.findall("*[@href]")) or "")}
            for layout in shared.iterfind("automatic-styles/page-layout")
            for own in layout.iterfind("page-layout-properties")
        }

    def in_text(self, body: Element) -> list[str]:
        pages = [self._pages.get(own.get("page-layout-name"), {}) for own in self._masters.values()]
        shapes = [
            own
            for root in (body, *self._masters.values())
            for own in root.iter()
            if own.tag in _SHAPES
        ]
        is_behind = any(self._graphic(own).get("run-through") == "background" for own in shapes)
        colors = {self._ground(page, WHITE) if not page.get("image") else None for page in pages}
        hidden = self.faded(
            body, None if is_behind or len(colors) > 1 else next(iter(colors), WHITE)
        )
        page = pages[0] if pages else {}
        width = (
            points(page.get("page-width"))
            - points(page.get("margin-left"))
            - points(page.get("margin-right"))
        )
        blocks = list(body)
        for number, block in enumerate(blocks if shapes and width > 0 else ()):
            layers = [
                own for node in block if self._is_in_front(node) and (own := self.layer(node))
            ]
            following = takewhile(_is_text, blocks[number : number + _MOST_PARAGRAPHS])
            paragraphs = (
                [self._paragraph(own, {}, _TEXT_SIZE) for own in following] if layers else []
            )
            frame = Frame(paragraphs, Rect(0, 0, width, _LONGEST_PAGE))
            Stack(_ANYWHERE, None, layers, hidden).conceal(frame, 0, 0)
        return hidden

    def faded(self, node: Element, ground: Color | None, look: _Look | None = None) -> list[str]:
        """Take out what is switched off or has its ground's colour, here and in all within."""
        look, hidden = look or {}, []
        if node.tag in _SHAPES:
            ground, look = self._ground(self._graphic(node), None), {}
        elif node.tag in _GROUNDS:
            ground = self._ground(self._styles.look(node), ground)
        elif node.tag in ("p", "h"):
            ground = self._ground(self._styles.part(node, "paragraph"), ground)
        look = look | self._styles.part(node, "text")
        is_unseen = look.get("display") == "none" or is_lost(
            ink_of(look), color_of(look.get("background-color")) or ground
        )
        for holder, slot in (
            ((node, "text"), *((child, "tail") for child in node)) if is_unseen else ()
        ):
            hidden.append(text := getattr(holder, slot) or "")
            setattr(holder, slot, " " * text.endswith(" "))
        for child in node:
            hidden += self.faded(child, ground, look) if child.tag != "annotation" else []
        return hidden

    def on_slide(self, slide: Element) -> list[str]:
        master = self._masters.get(slide.get("master-page-name"), Element("master-page"))
        size = self._pages.get(master.get("page-layout-name"), {})
        page = Rect(0, 0, points(size.get("page-width")), points(size.get("page-height")))
        paper = self._styles.part(master, "drawing-page") | self._styles.part(slide, "drawing-page")
        moving = {own.get("targetElement") for own in slide.iter()} - {None}
        behind = [own for _, node, _ in _shapes(master, moving) if (own := self.layer(node))]
        shapes = [(*shape, self.layer(shape[1])) for shape in _shapes(slide, moving)]
        layers = [own._replace(color=None) for own in behind]
        layers += (
            own._replace(is_solid=bool) if moves else own for _, _, moves, own in shapes if own
        )
        stack = Stack(page if page.right else _ANYWHERE, self._ground(paper, WHITE), layers)
        below = len(behind)
        for parent, node, moves, layer in shapes:
            above, box = below + bool(layer), bounds(node)
            body = next(iter(node.findall("text-box")), node)
            if moves or not box:
                pass
            elif body is not node or node.tag != "frame":
                stack.conceal(self._frame(node, body, box, layer), below, above)
            elif stack.is_unseen(box, above):
                parent.remove(node)
                stack.hidden += list(node.itertext()) or ["object"]
            below = above
        return stack.hidden

    def _graphic(self, node: Element) -> _Look:
        return self._styles.part(node, "graphic")

    def _ground(self, look: _Look, behind: Color | None) -> Color | None:
        if look.get("opacity", "100%") != "100%" or look.get("opacity-name") or "href" in look:
            return None
        if (fill := look.get("fill", "none")) != "none":
            return color_of(look.get("fill-color")) if fill == "solid" else None
        return color_of(look.get("background-color")) or behind

    def _is_in_front(self, node: Element) -> bool:
        look = self._graphic(node) if node.tag in _SHAPES else {}
        is_over = (look.get("wrap"), look.get("run-through")) == ("run-through", "foreground")
        is_placed = (look.get("vertical-pos"), look.get("horizontal-pos")) == (
            "from-top",
            "from-left",
        )
        return (
            is_over
            and is_placed
            and look.get("vertical-rel") == look.get("horizontal-rel") == "paragraph"
        )

    def layer(self, node: Element) -> Layer | None:
        """What a shape paints, if anything."""
        look, box = self._graphic(node), bounds(node)
        is_written = node.tag != "frame" or node.find("text-box") is not None
        if is_written and look.get("fill", "none") == "none":
            return None
        if box is None:
            return Layer(_ANYWHERE)  # It is turned.
        if not is_written:
            image = next((own.get("href") for own in node.findall("image")[:1]), None)
            is_clear = (
                look.get("image-opacity", "100%") != "100%" or len(node.findall("*[@href]")) > 1
            )
            return Layer(
                box, None, cache(partial(has_no_holes, self._package, None if is_clear else image))
            )
        forms = [own.get("type") in _BOXES for own in node.findall("enhanced-geometry")]
        color = self._ground(look, None)
        is_solid = color is not None and (node.tag in ("frame", "rect") or any(forms))
        is_bare = look.get("stroke") == "none" and not "".join(node.itertext()).strip()
        return Layer(box, color, lambda: is_solid, is_bare)

    def _frame(self, node: Element, body: Element, box: Rect, fill: Layer | None) -> Frame:
        own, look = self._graphic(node), self._styles.part(node, "text")
        # The levels of an outline have styles of their own, which the file does not name.
        look = {"font-size": look.get("font-size", "")} if node.get("class") == "outline" else look
        left, top = points(own.get("padding-left")), points(own.get("padding-top"))
        inner = Rect(box.left + left, box.top + top, box.right - left, box.bottom - top)
        paragraphs = [
            self._paragraph(x, look, _SLIDE_SIZE) for x in body.iter() if x.tag in ("p", "h")
        ]
        anchor = _SHARES.get(own.get("textarea-vertical-align", ""), 0)
        return Frame(paragraphs, inner, anchor, own.get("wrap-option") != "no-wrap", fill)

    def _paragraph(self, node: Element, look: _Look, size: float) -> Paragraph:
        stated, runs = self._styles.part(node, "paragraph"), list(self._runs(node, look, size))
        spaces = (points(stated.get(f"margin-{side}")) for side in ("left", "top", "bottom"))
        return Paragraph(runs, runs[0].size, _SHARES.get(stated.get("text-align", ""), 0), *spaces)

    def _runs(self, node: Element, look: _Look, size: float) -> Iterator[Run]:
        look = look | self._styles.part(node, "text")
        size = points(look.get("font-size"), size)
        ink, mark = (
            None if node.tag == "a" else ink_of(look),
            color_of(look.get("background-color")),
        )
        yield Run(node, size, ink, mark)
        for child in node:
            if child.tag in ("span", "a", "line-break"):
                yield from self._runs(child, look, size)
            yield Run(child, size, ink, mark, "tail")


def _is_text(block: Element) -> bool:
    texts = (block.text, *(x.tail for x in block), *(x.text for x in block.iterfind("span")))
    return block.tag in ("p", "h") and any(text and text.strip() for text in texts)


def _shapes(
    parent: Element, moving: set[str | None], *, moves: bool = False
) -> Iterator[tuple[Element, Element, bool]]:
    """From the back, each with its parent and whether it is animated."""
    for node in parent:
        own_moves = moves or any(own.get("id") in moving for own in node.iter())
        if node.tag in ("g", "a"):
            yield from _shapes(node, moving, moves=own_moves)
        elif node.tag in _SHAPES:
            yield parent, node, own_moves
