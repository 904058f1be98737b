"""A message, however it was saved, and the document that it gives."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from html import unescape
from io import BytesIO
from typing import Literal

from cenote_pipeline.document.builder import DocumentBuilder
from cenote_pipeline.document.cleaning import clean_line
from cenote_pipeline.document.joining import joined
from cenote_pipeline.document.model import Document
from cenote_pipeline.errors import ReadError
from cenote_pipeline.readers.containers import calendar
from cenote_pipeline.readers.containers.member import Member, file_name
from cenote_pipeline.readers.credentials import masked
from cenote_pipeline.readers.text.decoding import decode
from cenote_pipeline.readers.text.html import write_fragment
from cenote_pipeline.settings import Settings

Body = tuple[Literal["plain", "html", "calendar"], str]

# Mail programs declare these, and use letters of the wider code page. ASCII says nothing.
_WIDER = {
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "ascii": "",
    "iso2022_jp": "iso2022_jp_ext",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "big5": "big5hkscs",
}
_LOGO_PIXELS = 200_000
"""A picture in the body with fewer is a logo or a banner, such as 600 by 300. A pasted screenshot
has more."""
_PICTURE = re.compile(r"(?i).*\.(png|jpe?g|gif|bmp|webp|tiff?)")
_DECORATION = ReadError("blank", "It is a logo or another small picture in the message's body.")
_QUOTE_MARKS = re.compile(r"[> ]*")
_MARKUP = re.compile(r"(?is)<(style|title)\b.*?(?:</\1>|\Z)|<[^<>]*>")
_LINK = re.compile(r"(?:https?|mailto|cid):\S+|\[[^\[\]]*\]")
_LONGEST_STUB = 200  # characters, without spaces and links
_LONGEST_NAME = 100


@dataclass
class Message:
    subject: str = ""
    sender: str = ""
    recipients: dict[str, list[str]] = field(default_factory=dict)
    """Under `to`, `cc` and `bcc`."""
    sent: datetime | None = None
    bodies: list[Body] = field(default_factory=list)
    attachments: list[Member] = field(default_factory=list)


def document_of(message: Message, content_type: str, settings: Settings) -> Document:
    """The subject as the heading over the body, quoted lines included."""
    top, body = DocumentBuilder(), DocumentBuilder()
    top.heading(message.subject, 1)
    if blind := len(message.recipients.get("bcc", ())):
        top.remove(f"Bcc: {blind} recipient{'s' * (blind > 1)}")
    is_described = any(own[0] != "calendar" and has_words(own) for own in message.bodies)
    for kind, text in message.bodies:
        if kind == "calendar":
            calendar.write_invitation(body, text, message.subject, is_described=is_described)
        elif kind == "html":
            write_fragment(body, text, settings.max_depth)
        else:
            _write_plain(body, text)
    metadata: dict[str, object] = {
        role: list(map(clean_line, people))
        for role, people in message.recipients.items()
        if people and role != "bcc"
    }
    if message.sent:
        metadata["date"] = message.sent.isoformat()
    stated = {"title": message.subject, "author": message.sender, "created": message.sent}
    head = top.build(content_type, metadata=metadata, **stated)
    return joined(head, [body.build(content_type)], lowered=len(head.blocks))


def decoded(data: bytes, charset: str | None, *, checked: bool = False) -> str:
    """UTF-8 is tried first: no other text passes for it, and many a sender mislabels it."""
    name = (charset or "").lower().removeprefix("x-").removesuffix("-i")  # Hebrew, as it is read
    with suppress(LookupError, ValueError):
        name = codecs.lookup(name.replace("windows-874", "cp874")).name
    with suppress(UnicodeDecodeError):
        if b"\x1b" not in data and not name.startswith(("utf-16", "utf-32", "utf-7", "hz")):
            return data.decode()
    return decode(data, _WIDER.get(name, name), checked=checked) or ""


def has_words(body: Body) -> bool:
    return bool(_words(body).strip())


def is_stub(bodies: list[Body], other: list[Body]) -> bool:
    """Whether an alternative is only a line such as "View this online" beside the other."""
    return (own := _length(bodies)) < _LONGEST_STUB and 2 * own < _length(other)


def _length(bodies: list[Body]) -> int:
    return sum(len("".join(_LINK.sub("", _words(body)).split())) for body in bodies)


def _words(body: Body) -> str:
    kind, text = body
    return unescape(_MARKUP.sub("", text)) if kind == "html" else text


def attachment(name: str, data: bytes, is_in_body: bool) -> Member:
    name = file_name(name) or "attachment"
    if is_in_body and _PICTURE.fullmatch(name) and _pixels(data) < _LOGO_PIXELS:
        return Member(name, error=_DECORATION)
    return Member(name, [data])


def forwarded(subject: str, data: bytes, extension: str) -> Member:
    """A message that has no file name is named after its subject."""
    name = (
        re.sub(r"[/\\]", "-", masked(clean_line(subject)))[:_LONGEST_NAME].strip(". ") or "message"
    )
    return Member(f"{name}.{extension}", [data], claimed=extension)


def person(name: str, address: str) -> str:
    name = name.strip("'\" ")
    return f"{name} <{address}>" if name and address and name != address else name or address


def encrypted() -> ReadError:
    return ReadError("encrypted", "The message is encrypted. Save a decrypted copy.")


def _write_plain(builder: DocumentBuilder, text: str) -> None:
    """A paragraph ends at a blank line, and where a quotation begins or ends."""
    lines: list[str] = []
    last_depth = 0
    for line in text.splitlines():
        marks = found[0] if (found := _QUOTE_MARKS.match(line)) else ""
        is_blank = not line[len(marks) :].strip()
        if is_blank or marks.count(">") != last_depth:
            builder.paragraph("\n".join(lines))
            lines, last_depth = [], marks.count(">")
        if not is_blank:
            lines.append(line.rstrip())
    builder.paragraph("\n".join(lines))


def _pixels(data: bytes) -> int:
    """0 for what is no picture, as when a mail server has stripped it."""
    from PIL import Image

    try:
        with Image.open(BytesIO(data)) as picture:
            return picture.width * picture.height
    except Image.DecompressionBombError:
        return _LOGO_PIXELS
    except (OSError, ValueError, SyntaxError):
        return 0
