"""PowerPoint presentations."""

from collections.abc import Iterator
from functools import cache
from xml.etree.ElementTree import Element

from cenote_pipeline.document import flow
from cenote_pipeline.document.builder import DocumentBuilder
from cenote_pipeline.document.flow import Item, Omitted
from cenote_pipeline.document.model import Document
from cenote_pipeline.readers.damage import corrupt
from cenote_pipeline.readers.limits import check_pages
from cenote_pipeline.readers.office import drawing
from cenote_pipeline.readers.office.markup import attribute, integer, is_true
from cenote_pipeline.readers.office.package import Package
from cenote_pipeline.readers.office.pictures import Pictures, description
from cenote_pipeline.readers.office.slides import Shape, Slide, reading_order, write_slides
from cenote_pipeline.settings import Settings

_TITLES = ("title", "ctrTitle")
_MARGINS = ("ftr", "hdr", "dt", "sldNum")
_FRAMES = ("spPr/xfrm", "grpSpPr/xfrm", "xfrm")


def read(data: bytes, settings: Settings) -> Document:
    """The slides of a .pptx file in the order of the show, each under its title."""
    package, builder = Package(data, settings), DocumentBuilder()
    pictures = Pictures(package)
    write_slides(builder, slides_of(package, pictures))
    return builder.build("pptx", ocr_confidence=pictures.ocr_confidence, **package.properties())


def slides_of(package: Package, pictures: Pictures) -> Iterator[Slide]:
    part = package.main_part("ppt/presentation.xml")
    presentation = package.xml(part)
    if presentation.tag != "presentation":
        raise corrupt("presentation")
    listed = presentation.findall("sldIdLst/sldId")
    check_pages(len(listed), "slides", package.settings)
    deck = _Deck(package, pictures)
    parts = (package.target(part, slide.get("r:id")) or "" for slide in listed)
    return map(deck.slide, parts)


class _Deck:
    def __init__(self, package: Package, pictures: Pictures) -> None:
        self._package, self._pictures = package, pictures
        self._template = cache(package.optional_xml)

    def slide(self, part: str) -> Slide:
        root = self._package.xml(part)
        layout = self._package.related(part, "slideLayout")
        master = self._package.related(layout, "slideMaster") if layout else None
        templates = (self._template(layout), self._template(master))
        is_hidden = not is_true(root.get("show", "1"))
        nodes = (n for n in root.iterfind("cSld/spTree/*") if not is_hidden or n.tag == "sp")
        shapes = list(self._shapes(part, nodes, templates))
        spoken = list(self._notes(self._package.related(part, "notesSlide") or ""))
        comments = [
            Omitted(f"Comment: {text.text}")
            for text in self._package.optional_xml(self._package.related(part, "comments")).iter()
            if text.tag in ("text", "t") and text.text
        ]
        return Slide([*shapes, Shape(list(comments))], spoken, is_hidden)

    def _notes(self, part: str) -> Iterator[Item]:
        for node in self._package.optional_xml(part).iter():
            if node.tag == "sp" and _role(node) not in _MARGINS:
                yield from drawing.paragraphs(node.find("txBody"))
            elif node.tag == "graphicData":
                yield from drawing.graphic(self._package, part, node)

    def _shapes(
        self, part: str, nodes: Iterator[Element], templates: tuple[Element, Element]
    ) -> Iterator[Shape]:
        for node in nodes:
            if is_true(attribute(node, "*/cNvPr", "hidden")):
                continue
            models = _models(node, templates)
            if node.tag == "grpSp":
                members = list(self._shapes(part, iter(node), templates))
                yield from (member for member in members if member.is_title)
                ordered = reading_order([member for member in members if not member.is_title])
                items = [item for member in ordered for item in member.items]
            elif (data := node.find("graphic/graphicData")) is not None:
                items = drawing.graphic(self._package, part, data)
            elif node.tag == "pic":
                items = description(attribute(node, "*/cNvPr", "descr"))
                items += self._pictures.writing(part, node)
            else:
                items = _text(node, models, templates[1])
            if items:
                yield Shape(
                    items, _bounds([node, *models]), _role(node) in _TITLES, node.tag == "pic"
                )


def _text(shape: Element, models: list[Element], master: Element) -> list[Item]:
    role = _role(shape)
    styles = [style for model in models for style in model.iterfind("txBody/lstStyle")]
    if role in ("body", "obj"):
        styles += master.iterfind("txStyles/bodyStyle")
    texts = drawing.paragraphs(shape.find("txBody"), tuple(styles))
    return [Omitted(flow.flatten(texts))] if role in _MARGINS else list(texts)


def _role(shape: Element) -> str:
    """What a placeholder is for, or "" for a free shape."""
    placeholder = shape.find("*/nvPr/ph")
    return "" if placeholder is None else placeholder.get("type", "obj")


def _models(shape: Element, templates: tuple[Element, Element]) -> list[Element]:
    """The placeholders of the layout and the master that give a shape its place and bullets."""
    if not (role := _role(shape)):
        return []
    index = attribute(shape, "*/nvPr/ph", "idx")
    layout, master = ([s for s in template.iter("sp") if _role(s)] for template in templates)
    general = "title" if role in _TITLES else role if role in _MARGINS else "body"
    in_layout = [s for s in layout if attribute(s, "*/nvPr/ph", "idx") == index]
    return in_layout[:1] + [s for s in master if _role(s) == general][:1]


def _bounds(shapes: list[Element]) -> tuple[float, float, float, float] | None:
    for frame in (frame for shape in shapes for path in _FRAMES for frame in shape.iterfind(path)):
        left, top = (integer(attribute(frame, "off", name)) for name in ("x", "y"))
        width, height = (integer(attribute(frame, "ext", name)) for name in ("cx", "cy"))
        return left, top, left + width, top + height
    return None
