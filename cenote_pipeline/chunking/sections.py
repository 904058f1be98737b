"""Cuts a document of blocks: section by section, and then small sections join a neighbour."""

from collections.abc import Container, Iterator, Sequence
from zlib import crc32

from cenote_pipeline.chunking.headings import JOINT, heading_of, path_of
from cenote_pipeline.chunking.layout import Layout
from cenote_pipeline.chunking.limits import Limits
from cenote_pipeline.chunking.packer import Piece, pack
from cenote_pipeline.chunking.ranks import Rank
from cenote_pipeline.model import Block, Candidate, Document


class Section:
    """Text under one heading. It begins with any headings above that have no text of their own."""

    def __init__(self, layout: Layout, limits: Limits, start: int, above: tuple[str, ...]) -> None:
        self.start = self.body = self.end = start
        self.headings, self.level, self.top_level = above, 0, 0
        self._layout, self._limits, self._path = layout, limits, ""
        self._opening = (path := path_of(above, limits)) and path + JOINT

    def ranks(self) -> Sequence[Rank]:
        return self._layout.ranks

    def frame(self, start: int, end: int) -> tuple[str, str]:
        """The first piece has the section's heading in place, and needs only those above it."""
        before = self._opening if start <= self.start else self._full_path()
        if start <= self.start and end >= self.end:
            return before, ""
        return before + self._layout.reopening(start), self._layout.closing(end)

    def context(self) -> int:
        return self._limits.measure(self._full_path()) - self._limits.special

    def _full_path(self) -> str:
        if not self._path and (path := path_of(self.headings, self._limits)):
            self._path = f"{path}\n\n"
        return self._path


def cut_sections(
    document: Document, limits: Limits, levels: Container[int] | None, merge_below: int
) -> list[Candidate]:
    """The document's chunks. Headings of these `levels` begin a section; by default, all do."""
    text, layout = document.content, Layout(document, limits)
    pieces: list[Piece] = []
    owners: list[Section] = []
    for section in _sections(document, layout, limits, levels):
        if packed := pack(text, section, limits):
            packed[-1].cut = "section"
            pieces += packed
            owners += [section] * len(packed)
    if pieces:
        pieces[-1].cut = "end"
    return [
        piece.candidate(text, owner.headings, owner.level)
        for piece, owner in _merged(text, pieces, owners, limits, merge_below)
    ]


def _sections(
    document: Document, layout: Layout, limits: Limits, levels: Container[int] | None
) -> Iterator[Section]:
    text, section = document.content, Section(layout, limits, 0, ())
    path: list[Block] = []
    for heading in [block for block in document.blocks if block.kind == "heading"]:
        if levels is not None and heading.level not in levels:
            continue
        while path and path[-1].level >= heading.level:
            path.pop()
        _close(section, text, heading.start)
        if section.body < section.end or heading.level <= section.level or not section.level:
            yield _checked(section, text, limits)
            section = Section(layout, limits, heading.start, section.headings[: len(path)])
            section.top_level = heading.level
        path.append(heading)
        section.headings += (heading_of(text, heading.start, heading.end),)
        section.level, section.body = heading.level, heading.end
    _close(section, text, len(text))
    yield _checked(section, text, limits)


def _close(section: Section, text: str, end: int) -> None:
    body = section.body
    while body < end and text[body] == "\n":
        body += 1
    section.body, section.end = body, end


def _checked(section: Section, text: str, limits: Limits) -> Section:
    """Headings that take up much of a chunk are body text too, and may be cut."""
    headings = text[section.start : section.body]
    if len(headings) * 12 > limits.size and limits.measure(headings) * 2 > limits.size:
        section.body = section.start
    return section


def _merged(
    text: str, pieces: list[Piece], owners: list[Section], limits: Limits, below: int
) -> Iterator[tuple[Piece, Section]]:
    """Join small pieces over the ends of sections, closest kin first.

    Among equals a hash sets the order. From the left, one edit would regroup all that follows.
    """
    measure = limits.measure

    def is_small(piece: Piece) -> bool:
        return piece.size - (measure(piece.before) if piece.before else 0) < below

    def is_bare(at: int) -> bool:
        return owners[at].body == owners[at].end

    def distance(at: int) -> tuple[bool, int, int]:
        heading = owners[at].headings[-1].encode(errors="replace")
        return not is_bare(at - 1), -owners[at].top_level, crc32(heading)

    joints = [at for at in range(1, len(pieces)) if owners[at] is not owners[at - 1]]
    # A group of pieces is kept at its first place. `far` leads from one of its ends to the other.
    far, small = list(range(len(pieces))), [is_small(piece) for piece in pieces] if joints else []
    wanted = [at for at in joints if small[at - 1] or small[at] or is_bare(at - 1)]
    for at in sorted(wanted, key=distance):
        first, last = far[at - 1], far[at]
        left, right = pieces[first], pieces[at]
        if small[first] or small[at] or is_bare(at - 1):
            size = measure(f"{left.before}{text[left.start : right.end]}{right.after}")
            if size <= limits.size:
                pieces[first] = Piece(
                    left.before, left.start, right.end, right.after, size, right.cut
                )
                far[first], far[last], small[first] = last, first, is_small(pieces[first])
                if is_bare(first) and not is_bare(at):
                    owners[first] = owners[at]
    at = 0
    while at < len(pieces):
        yield pieces[at], owners[at]
        at = far[at] + 1
