"""The text that a PDF carries, laid out page by page."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass, field

import pypdfium2 as pdfium
from pypdfium2 import raw

from cenote_pipeline.readers.hidden import record_of
from cenote_pipeline.readers.layout.arrangement import arrange, sure_tables
from cenote_pipeline.readers.layout.evidence import Evidence
from cenote_pipeline.readers.layout.line_numbers import line_numbers
from cenote_pipeline.readers.layout.page import (
    Box,
    LeftOut,
    Line,
    PageLayout,
    Part,
    around,
    seen_in,
    usual_size,
)
from cenote_pipeline.readers.layout.scripts import RIGHT_TO_LEFT
from cenote_pipeline.readers.pdf.drawings import plain_lines, rules_and_shade_edges
from cenote_pipeline.readers.pdf.forms import filled_in
from cenote_pipeline.readers.pdf.frames import Frame, Views
from cenote_pipeline.readers.pdf.letter_spacing import with_letters_joined
from cenote_pipeline.readers.pdf.links import links_on
from cenote_pipeline.readers.pdf.memory import Memory
from cenote_pipeline.readers.pdf.objects import Contents
from cenote_pipeline.readers.pdf.outlined import OutlinedText
from cenote_pipeline.readers.pdf.pasted import may_hold_text
from cenote_pipeline.readers.pdf.pieces import in_pieces
from cenote_pipeline.readers.pdf.right_to_left import read_right_to_left, with_rows_replaced
from cenote_pipeline.readers.pdf.sideways import stand_ins
from cenote_pipeline.readers.pdf.signs import with_bullets_attached, with_drawn_signs
from cenote_pipeline.readers.pdf.struck import mark_struck, struck_by_comments
from cenote_pipeline.readers.pdf.tags import in_tagged_order
from cenote_pipeline.readers.pdf.visibility import Visibility
from cenote_pipeline.readers.pdf.words import Letters, Word
from cenote_pipeline.settings import Settings

_LONGEST_RUNNING_TEXT = 200  # letters, in the header and the footer of a page
_STAMP_SIZE = 2.5  # times the size of the body
_STAMP_LEVEL = 0.3  # ems of the stamp


@dataclass(slots=True)
class Loose:
    """A page before it is arranged, turned by `angle` so that most of its text is upright.

    `pieces` are that text, and `turned` the rest, by its own angle, as are `turned_rules`.
    `stand_ins` are upright copies of what may name columns. `run_of` names the object that
    draws each piece, and `hidden` are the pieces that do not show.
    """

    page: PageLayout
    views: Views
    angle: int
    rules: list[Box]
    shade_edges: list[Box]
    pieces: list[Line] = field(default_factory=list)
    turned: dict[int, list[Line]] = field(default_factory=dict)
    turned_rules: dict[int, tuple[list[Box], list[Box]]] = field(default_factory=dict)
    stand_ins: dict[Line, Line] = field(default_factory=dict)
    run_of: dict[Line, int] = field(default_factory=dict)
    hidden: list[Line] = field(default_factory=list)


class TextLayer:
    def __init__(self, data: bytes, pdf: pdfium.PdfDocument, settings: Settings) -> None:
        self._visibility, self._settings = Visibility(data), settings
        self._is_tagged = raw.FPDFCatalog_IsTagged(pdf)

    def read(
        self, source: pdfium.PdfPage, number: int, memory: Memory
    ) -> tuple[PageLayout, Loose | None]:
        """The page; and if it has Arabic or Hebrew, what `with_right_to_left` needs of it."""
        contents = Contents(source)
        loose = _typed(source, number, contents, self._visibility, memory)
        if loose.pieces and not loose.angle:
            outlined = OutlinedText(self._settings, memory)
            loose.pieces += outlined.pieces(source, contents, loose.page, loose.pieces)
        _add_the_drawn(loose, source, contents)
        is_mixed = not loose.angle and RIGHT_TO_LEFT.search(_text(loose.pieces))
        mixed = deepcopy(loose) if is_mixed else None  # Arranging changes the pieces.
        page = _arranged(loose)
        if self._is_tagged:
            run_of = {piece: loose.run_of.get(piece, 0) for piece in loose.pieces}
            page.parts = in_tagged_order(source, page.parts, run_of)
        return page, mixed


def with_right_to_left(data: bytes, mixed: list[Loose]) -> Iterator[PageLayout]:
    """Those of the pages that another library reads better. It parses the whole file each time."""
    found = read_right_to_left(data, {loose.page.number: loose.page.height for loose in mixed})
    for loose in mixed:
        pieces = found.get(loose.page.number, [])
        pieces = [piece for piece in pieces if not any(x.holds(piece) for x in loose.hidden)]
        if loose.page.number in found and 2 * _letters(pieces) >= _letters(loose.pieces):
            loose.pieces = with_rows_replaced(loose.pieces, pieces)
            yield _arranged(loose)


def _text(pieces: Iterable[Line]) -> str:
    return "".join(piece.text for piece in pieces)


def _letters(pieces: Iterable[Line]) -> int:
    return sum(map(str.isalpha, _text(pieces)))


def _typed(
    source: pdfium.PdfPage, number: int, contents: Contents, visibility: Visibility, memory: Memory
) -> Loose:
    """The text that the page shows. What it hides, and its line numbers, are recorded."""
    with closing(source.get_textpage()) as text:
        letters = Letters(source, text)
        words, hidden = visibility.sort(source, contents, letters, letters.words(), memory)
        views = Views(number, source.get_bbox(), source.get_rotation())
        links = list(links_on(source, words, letters, views))
        angle = _main_angle(words, source.get_rotation()) if words else source.get_rotation()
        frame = Frame(source.get_bbox(), angle)
        rules, edges = rules_and_shade_edges(contents.shapes, frame)
        upright = [word for word in words if word.type.angle == angle]
        turned = in_pieces([w for w in words if w.type.angle != angle] if words != upright else [])
        lines = [*plain_lines(contents.shapes, frame), *struck_by_comments(source, frame)]
        upright, strokes = mark_struck(upright, letters, lines)
    page = PageLayout(number, frame.width, frame.height, links=links)
    page.has_pictures = any(may_hold_text(frame.box(x.sides), page) for x in contents.images)
    rules = [r for r in rules if not any(s.holds(r) for s in strokes)] if strokes else rules
    loose = Loose(page, views, angle, rules, edges)
    loose.turned = {other: list(pieces) for other, pieces in turned.items()}
    loose.run_of = in_pieces(with_letters_joined(upright, letters.text)).get(angle, {})
    loose.pieces, page.asides = _without_stamps(list(loose.run_of))
    for other, pieces in loose.turned.items():
        if len(pieces) > 1:
            own = Frame(source.get_bbox(), other)
            loose.turned_rules[other] = rules_and_shade_edges(contents.shapes, own)
            loose.stand_ins |= stand_ins(pieces, own, frame, loose.pieces)
    if hidden or letters.off_the_page:
        by_angle = in_pieces(hidden)
        loose.hidden = [piece for pieces in by_angle.values() for piece in pieces]
        boxes = tuple(views.at(own).box(*around(pieces)) for own, pieces in by_angle.items())
        unseen = [*(piece.text for piece in loose.hidden), *letters.off_the_page]
        page.removed.append(LeftOut(record_of(" ".join(unseen)), boxes=boxes))
    if numbers := dict.fromkeys(line_numbers(loose.pieces, rules)):
        box = views.at(angle).box(*around(numbers))
        page.removed.append(LeftOut(" ".join(piece.text for piece in numbers), boxes=(box,)))
        loose.pieces = [piece for piece in loose.pieces if piece not in numbers]
    return loose


def _add_the_drawn(loose: Loose, source: pdfium.PdfPage, contents: Contents) -> None:
    """What reads as text and is none: the values of a form, check boxes and bullets."""
    frame, pieces = Frame(source.get_bbox(), loose.angle), loose.pieces
    pieces += filled_in(source, frame, usual_size(pieces))
    pieces, signs = with_drawn_signs(pieces, contents.shapes, frame)
    loose.pieces = with_bullets_attached(pieces)
    for sign in signs:
        loose.rules = [r for r in loose.rules if not (sign.holds(r) and r.width <= sign.width)]


def _main_angle(words: list[Word], upright: int) -> int:
    """That of most text, unless a table is printed sideways under an upright paragraph."""
    if len(angles := {word.type.angle for word in words}) == 1:
        return angles.pop()
    amounts = Counter[int]()
    for word in words:
        amounts[word.type.angle] += len(word.text)
    return upright if amounts[upright] > _LONGEST_RUNNING_TEXT else amounts.most_common(1)[0][0]


def _arranged(loose: Loose) -> PageLayout:
    page, rules, names = loose.page, (loose.rules, loose.shade_edges), loose.stand_ins
    page.drawn = " ".join(p.text for own in (loose.pieces, *loose.turned.values()) for p in own)
    if names:
        pieces = [*loose.pieces, *names]
        tables, _ = sure_tables(pieces, *rules, Evidence([]))
        names = {own: names[own] for own in names if any(own in table.pieces for table in tables)}
    if loose.pieces:
        page.parts = arrange([*loose.pieces, *names], *rules, page.height)
    seen_in(loose.views.at(loose.angle), [*page.parts, *page.asides])
    for angle, pieces in sorted(loose.turned.items(), key=lambda item: -len(_text(item[1]))):
        if pieces := [piece for piece in pieces if piece not in names.values()]:
            parts = arrange(pieces, *loose.turned_rules.get(angle, ([], [])), page.height)
            seen_in(loose.views.at(angle), parts)
            page.asides += parts
    return page


def _without_stamps(pieces: list[Line]) -> tuple[list[Line], list[Part]]:
    """The text, and the large words printed across it, which would else land inside a sentence."""
    least = _STAMP_SIZE * usual_size(pieces)
    stamps: list[Part] = [
        large
        for large in pieces
        if large.size > least and len(large.text) > 2 and _covers_text(large, pieces)
    ]
    return [piece for piece in pieces if piece not in stamps], stamps


def _covers_text(large: Line, pieces: list[Line]) -> bool:
    return any(
        piece.size < large.size / 2
        and abs(piece.y - large.y) < _STAMP_LEVEL * large.size
        and min(piece.right, large.right) - max(piece.left, large.left) > large.size
        for piece in pieces
    )
