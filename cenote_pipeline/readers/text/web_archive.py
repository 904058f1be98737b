"""A web page saved as one MIME file: `.mht`, and the `.doc` that wikis export."""

from email import message_from_bytes

from cenote_pipeline.document.model import Document
from cenote_pipeline.errors import ReadError
from cenote_pipeline.readers.text import html
from cenote_pipeline.readers.text.decoding import decode
from cenote_pipeline.settings import Settings


def read(data: bytes, settings: Settings) -> Document:
    """The archive's first HTML page."""
    for member in message_from_bytes(data).walk():
        body = member.get_payload(decode=True)
        if member.get_content_type() == "text/html" and isinstance(body, bytes):
            text = decode(body, member.get_content_charset(), checked=True)
            return html.read(text or "", settings)
    raise ReadError("blank", "The web archive holds no page.")
