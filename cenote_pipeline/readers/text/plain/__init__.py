"""Finds the structure of plain text. The text stays as it is, but for the marks of headings."""

from cenote_pipeline.document.cleaning import clean_text
from cenote_pipeline.document.model import Block, ContentType, Document
from cenote_pipeline.readers.text.plain.blocks import code_lines, spans_of
from cenote_pipeline.readers.text.plain.headings import find_headings
from cenote_pipeline.settings import Settings


def read(text: str, settings: Settings) -> Document:
    text = clean_text(text)
    lines = [line.rstrip() for line in text.split("\n")]
    code = code_lines(lines) if "::" in text or "```" in text else {}
    parts: list[str] = []
    blocks: list[Block] = []
    length, last_line, last_kind = 0, 0, ""
    for kind, first, end, level, title in spans_of(lines, find_headings(lines, code), code):
        is_apart = first > last_line or "heading" in (kind, last_kind)
        joint = "" if not blocks else "\n\n" if is_apart else "\n"
        body = title or "\n".join(lines[first:end])
        parts += joint, body
        start = length + len(joint)
        length, last_line, last_kind = start + len(body), end, kind
        blocks.append(Block(kind, start, length, level))
    return Document("", "".join(parts), blocks=tuple(blocks), content_type=ContentType.PLAIN.value)
