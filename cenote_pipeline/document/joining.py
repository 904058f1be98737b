"""One document from several that were read apart, such as pages, or the fields of a record."""

from collections.abc import Iterable
from dataclasses import replace

from msgspec import structs

from cenote_pipeline.document.model import Block, Document, Link, Page, Removal
from cenote_pipeline.document.spans import moved_by


def joined(head: Document, parts: Iterable[Document], lowered: int = 0) -> Document:
    """`head`, with the parts after its own text. Their headings go down by `lowered` levels."""
    texts: list[str] = []
    blocks: list[Block] = []
    pages: list[Page] = []
    removed: list[Removal] = []
    links: list[Link] = []
    length = 0
    for part in (head, *parts):
        joint = "\n\n" if length and part.content else ""
        shift, down = length + len(joint), 0 if part is head else lowered
        for block in part.blocks:
            level = block.level + down * (block.kind == "heading")
            start, end = block.start + shift, block.end + shift
            blocks.append(structs.replace(block, start=start, end=end, level=level))
        pages += (structs.replace(page, start=page.start + shift) for page in part.pages)
        removed += (structs.replace(cut, offset=cut.offset + shift) for cut in part.removed)
        links += moved_by(shift.__add__, part.links)
        texts += joint, part.content
        length = shift + len(part.content)
    return replace(
        head,
        content="".join(texts),
        blocks=tuple(blocks),
        pages=tuple(pages),
        removed=tuple(removed),
        links=tuple(links),
    )
