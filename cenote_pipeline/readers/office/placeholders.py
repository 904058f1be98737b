"""What a shape on a slide takes over from the layout and the master."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from cenote_pipeline.readers.office.markup import attribute

TITLES = ("title", "ctrTitle")
MARGINS = ("ftr", "hdr", "dt", "sldNum")
_FRAMES = ("spPr", "grpSpPr")


class Templates:
    """A layout with its master."""

    def __init__(self, layout: Element, master: Element) -> None:
        self.layout, self.master = layout, master
        self._models: dict[tuple[str, str | None], list[Element]] = {}

    def models(self, shape: Element) -> list[Element]:
        """The placeholders that give a shape its place and its look."""
        if not (role := role_of(shape)):
            return []
        index = attribute(shape, "*/nvPr/ph", "idx")
        if (role, index) not in self._models:
            general = "title" if role in TITLES else role if role in MARGINS else "body"
            in_layout = [
                s
                for s in self.layout.iter("sp")
                if role_of(s) and attribute(s, "*/nvPr/ph", "idx") == index
            ]
            in_master = [s for s in self.master.iter("sp") if role_of(s) == general]
            self._models[role, index] = in_layout[:1] + in_master[:1]
        return self._models[role, index]


def role_of(shape: Element) -> str:
    """What a placeholder is for, or "" for a free shape."""
    own = shape[0].find("nvPr") if len(shape) else None
    placeholder = None if own is None else own.find("ph")
    return "" if placeholder is None else placeholder.get("type", "obj")


def frame_of(shapes: list[Element]) -> Element | None:
    """The `xfrm` of the first that states its place."""
    return next(_frames(shapes), None)


def _frames(shapes: list[Element]) -> Iterator[Element]:
    for shape in shapes:
        for holder in (*(child for child in shape if child.tag in _FRAMES), shape):
            yield from holder.findall("xfrm")
