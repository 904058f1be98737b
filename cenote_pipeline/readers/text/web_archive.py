"""A web page saved as one MIME file: `.mht`, and the `.doc` that wikis export."""

from contextlib import suppress
from email import message_from_bytes
from email.message import Message
from urllib.parse import urljoin

from cenote_pipeline.document.model import Document
from cenote_pipeline.errors import ReadError
from cenote_pipeline.readers.text import html
from cenote_pipeline.readers.text.decoding import decode
from cenote_pipeline.settings import Settings


def read(data: bytes, settings: Settings) -> Document:
    """The archive's first HTML page, with the style sheets that were saved with it."""
    members = list(message_from_bytes(data).walk())
    sheets = {_address(m): m for m in members if m.get_content_type() == "text/css"}
    for page in (member for member in members if member.get_content_type() == "text/html"):

        def linked(link: str, base: str = _address(page)) -> str | None:
            with suppress(ValueError):  # The link is no address.
                sheet = sheets.get(link) or sheets.get(urljoin(base, link))
                return _text(sheet, checked=False) if sheet else None
            return None

        return html.read(_text(page, checked=True), settings, linked)
    raise ReadError("blank", "The web archive holds no page.")


def _address(member: Message) -> str:
    return str(member.get("Content-Location", "")).strip()


def _text(member: Message, *, checked: bool) -> str:
    body = member.get_payload(decode=True)
    data = body if isinstance(body, bytes) else b""
    return decode(data, member.get_content_charset(), checked=checked) or ""
