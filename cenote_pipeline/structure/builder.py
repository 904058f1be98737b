"""What every reader writes into: text goes in block by block, and a `Document` comes out."""

import unicodedata
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from cenote_pipeline.model import Block, BlockKind, Document, Page, Reason, Removal


class DocumentBuilder:
    """Cleans each block's text, joins the blocks into one string and keeps their offsets.

    Blank text is ignored, so callers need not check for it.
    """

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._length = 0
        self._blocks: list[Block] = []
        self._pages: list[Page] = []
        self._removed: list[Removal] = []

    def heading(self, text: str, level: int) -> None:
        self._add("heading", " ".join(text.split()), level=level)

    def paragraph(self, text: str) -> None:
        self._add("paragraph", text.strip())

    def list_item(self, text: str, marker: str = "-", depth: int = 1) -> None:
        if text := text.strip():
            self._add("list_item", f"{'  ' * (depth - 1)}{marker} {text}", level=depth)

    def code(self, text: str, language: str = "") -> None:
        """Code without its fence, which the chunker puts around each piece."""
        self._add("code", text.strip("\n").rstrip(), language=language)

    def table(self, rows: Sequence[Sequence[str]], names: Sequence[str] = ()) -> None:
        """Body rows, each value behind its column's name. Call again to go on after a page."""
        for row in rows:
            cells = [
                f"{names[i]}: {cell}" if i < len(names) and names[i] else cell
                for i, cell in enumerate(" ".join(cell.split()) for cell in row)
                if cell
            ]
            self._add("table_row", " | ".join(cells))

    def extend(self, text: str, joint: str = " ") -> None:
        """Go on with the last block, as a paragraph does after a page break."""
        if not self._blocks:
            self.paragraph(text)
        elif text := unicodedata.normalize("NFC", text.strip()):
            self._write(joint + text)
            self._blocks[-1] = replace(self._blocks[-1], end=self._length)

    def page(self, number: int, ocr_confidence: float | None = None) -> None:
        """What follows is on this page. Confidence runs from 0 to 1."""
        self._pages.append(Page(number, self._length, ocr_confidence))

    def remove(self, text: str, reason: Reason = "boilerplate") -> None:
        """Record text that is left out here, such as a running header."""
        if text := text.strip():
            page = self._pages[-1].number if self._pages else None
            self._removed.append(Removal(text, reason, self._length, page))

    def build(self, content_type: str, **properties: Any) -> Document:
        """The document; `properties` are its title, author, created, modified and metadata."""
        return Document(
            id="",
            content="".join(self._parts),
            blocks=tuple(self._blocks),
            pages=tuple(self._pages),
            removed=tuple(self._removed),
            content_type=content_type,
            **properties,
        )

    def _add(self, kind: BlockKind, text: str, level: int = 0, language: str = "") -> None:
        if not text:
            return
        if self._blocks:
            is_run = kind == self._blocks[-1].kind and kind in ("list_item", "table_row")
            self._write("\n" if is_run else "\n\n")
        start = self._length
        self._write(unicodedata.normalize("NFC", text))
        self._blocks.append(Block(kind, start, self._length, level, language))

    def _write(self, text: str) -> None:
        self._parts.append(text)
        self._length += len(text)
