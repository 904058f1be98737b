"""A message as Outlook saves it: a compound file with a stream for each property (MS-OXMSG)."""

import codecs
import struct
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from enum import IntEnum
from functools import lru_cache
from locale import windows_locale

import msgspec

from cenote_pipeline.document.model import Document
from cenote_pipeline.errors import ReadError
from cenote_pipeline.readers.budget import budget_of
from cenote_pipeline.readers.containers import eml
from cenote_pipeline.readers.containers import message as mail
from cenote_pipeline.readers.containers.compound import Streams, storages, streams_of
from cenote_pipeline.readers.containers.member import FORWARDED_MSG, Member
from cenote_pipeline.readers.containers.message import Message
from cenote_pipeline.readers.containers.msg_rtf import body_in_rtf
from cenote_pipeline.settings import Settings

_FORWARDED = "__substg1.0_3701000D"
_ROLES = {1: "to", 2: "cc", 3: "bcc"}
_CODE_PAGES = {
    20866: "koi8-r",
    21866: "koi8-u",
    50220: "iso2022_jp",
    51932: "euc_jp",
    51949: "cp949",
    54936: "gb18030",
    65001: "utf-8",
    **{28590 + part: f"iso8859-{part}" for part in (*range(1, 10), 13, 15)},
}
_WINDOWS_CODE_PAGES = {
    "zh_TW": 950,
    "zh_HK": 950,
    "zh_MO": 950,
    "zh": 936,
    "ja": 932,
    "ko": 949,
    "th": 874,
    **dict.fromkeys(("ru", "uk", "bg", "be"), 1251),
    **dict.fromkeys(("pl", "cs", "sk", "hu", "sl", "hr", "ro"), 1250),
    "el": 1253,
    "tr": 1254,
    "he": 1255,
    "ar": 1256,
}
"""By the locale of the Windows that wrote the message."""


class _Tag(IntEnum):
    CLASS = 0x001A
    SUBJECT = 0x0037
    SUBMITTED = 0x0039
    ON_BEHALF_OF = 0x0042
    ROLE = 0x0C15
    SENDER = 0x0C1A
    SENDER_ADDRESS = 0x0C1F
    DELIVERED = 0x0E06
    PLAIN = 0x1000
    RTF = 0x1009
    HTML = 0x1013
    NAME = 0x3001
    ADDRESS = 0x3003
    DATA = 0x3701
    SHORT_FILE_NAME = 0x3704
    FILE_NAME = 0x3707
    CONTENT_ID = 0x3712
    SMTP_ADDRESS = 0x39FE
    HTML_CODE_PAGE = 0x3FDE
    LOCALE = 0x3FF1
    CODE_PAGE = 0x3FFD
    SENDER_SMTP_ADDRESS = 0x5D01


class _Properties:
    """Those of a message, a recipient or an attachment."""

    def __init__(self, streams: Streams, charset: str | None = None) -> None:
        self._streams = streams
        # Numbers and times are rows of 16 bytes, behind a header of 8, 24 or 32.
        table = streams.get("__properties_version1.0", b"")
        rows = struct.iter_unpack("<HHIQ", table[len(table) % 16 :])
        self.numbers = {tag: n & 0xFFFFFFFF if kind == 3 else n for kind, tag, _, n in rows}
        locale = windows_locale.get(self.numbers.get(_Tag.LOCALE, 0), "")
        self.charset = (
            charset
            or _charset(self.numbers.get(_Tag.CODE_PAGE))
            or _charset(_WINDOWS_CODE_PAGES.get(locale) or _WINDOWS_CODE_PAGES.get(locale[:2]))
        )

    def binary(self, tag: _Tag, kind: str = "0102") -> bytes:
        return self._streams.get(f"__substg1.0_{tag:04X}{kind}", b"")

    def text(self, *tags: _Tag) -> str:
        """The first of these that the message has."""
        for tag in tags:
            wide, narrow = self.binary(tag, "001F"), self.binary(tag, "001E").rstrip(b"\0")
            if text := wide.decode("utf-16-le", "replace") or mail.decoded(narrow, self.charset):
                return text.rstrip("\0")
        return ""

    def person(self, names: tuple[_Tag, ...], addresses: tuple[_Tag, ...]) -> str:
        """Exchange's own addresses, which are paths in its directory, are left out."""
        address = next((text for text in map(self.text, addresses) if "@" in text), "")
        return mail.person(self.text(*names), address)


def read(data: bytes, settings: Settings) -> Document:
    return mail.document_of(_parse(data, settings), "msg", settings)


def members(data: bytes, settings: Settings) -> list[Member]:
    return _parse(data, settings).attachments


@lru_cache(maxsize=1)  # `read` and `members` follow each other.
def _parse(data: bytes, settings: Settings) -> Message:
    if data.startswith(FORWARDED_MSG):
        streams = msgspec.msgpack.decode(data[len(FORWARDED_MSG) :], type=Streams)
    else:
        streams = streams_of(data, budget_of(settings))
    if not any(path.startswith("__substg1.0_") for path in streams):
        raise ReadError("corrupt", "The file is damaged: it holds no message. Save it anew.")
    own = _Properties(streams)
    senders = (_Tag.SENDER, _Tag.ON_BEHALF_OF), (_Tag.SENDER_SMTP_ADDRESS, _Tag.SENDER_ADDRESS)
    message = Message(own.text(_Tag.SUBJECT), own.person(*senders), sent=_time_sent(own))
    for name, inner in storages(streams).items():
        if name.startswith("__recip_"):
            recipient = _Properties(inner, own.charset)
            role = _ROLES.get(recipient.numbers.get(_Tag.ROLE, 1) & 0xF, "to")
            who = recipient.person((_Tag.NAME,), (_Tag.SMTP_ADDRESS, _Tag.ADDRESS))
            message.recipients.setdefault(role, []).extend(filter(None, [who]))
        elif name.startswith("__attach_"):
            message.attachments += _attachment(inner, own.charset)
    kind = own.text(_Tag.CLASS).lower()
    if "rpmsg" in kind or any(file.name == "message.rpmsg" for file in message.attachments):
        raise mail.encrypted()
    if kind.startswith("ipm.note.smime") and len(message.attachments) == 1:
        # Outlook keeps a signed message as it came, in its one attachment.
        sealed = b"".join(message.attachments[0].pieces)
        signed = eml.parse(eml.signed_content(sealed) if sealed[:1] == b"\x30" else sealed)
        message.bodies, message.attachments = signed.bodies, signed.attachments
    else:
        message.bodies = [_body(own)]
    return message


def _body(own: _Properties) -> mail.Body:
    """HTML has the tables and the headings. Outlook often keeps it only inside its RTF."""
    charset = _charset(own.numbers.get(_Tag.HTML_CODE_PAGE))
    html: mail.Body = "html", own.text(_Tag.HTML) or mail.decoded(own.binary(_Tag.HTML), charset)
    if mail.has_words(html):
        return html
    return body_in_rtf(own.binary(_Tag.RTF), own.text(_Tag.PLAIN))


def _attachment(streams: Streams, charset: str | None) -> list[Member]:
    own, inner = _Properties(streams, charset), storages(streams).get(_FORWARDED, {})
    if any(path.startswith("__substg1.0_") for path in inner):
        subject = _Properties(inner, charset).text(_Tag.SUBJECT) or own.text(_Tag.NAME)
        return [mail.forwarded(subject, FORWARDED_MSG + msgspec.msgpack.encode(inner), "msg")]
    if not (data := own.binary(_Tag.DATA)):
        return []  # A link to a file elsewhere, or a picture drawn in the body.
    name = own.text(_Tag.FILE_NAME, _Tag.SHORT_FILE_NAME, _Tag.NAME)
    return [mail.attachment(name, data, is_in_body=bool(own.text(_Tag.CONTENT_ID)))]


def _time_sent(own: _Properties) -> datetime | None:
    with suppress(OverflowError):
        if ticks := own.numbers.get(_Tag.SUBMITTED) or own.numbers.get(_Tag.DELIVERED):
            return datetime(1601, 1, 1, tzinfo=UTC) + timedelta(seconds=ticks // 10_000_000)
    return None


def _charset(code_page: int | None) -> str | None:
    with suppress(LookupError):
        return codecs.lookup(_CODE_PAGES.get(code_page or 0, f"cp{code_page}")).name
    return None
