"""The body that Outlook keeps as compressed RTF, which most often wraps HTML (MS-OXRTFEX)."""

import re
from collections.abc import Iterator
from html import escape
from itertools import groupby
from typing import NamedTuple

from compressed_rtf import decompress

from cenote_pipeline.errors import ReadError
from cenote_pipeline.readers.containers.message import Body, has_words

_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|\\'([0-9a-fA-F]{2})|\\(.)|([{}])|([^\\{}\r\n]+)", re.DOTALL
)
_FONT = re.compile(rb"\\f(\d+)[^;{}]{0,60}?\\fcharset(\d+)")
_CODE_PAGES = {
    128: 932,
    129: 949,
    134: 936,
    136: 950,
    161: 1253,
    162: 1254,
    163: 1258,
    177: 1255,
    178: 1256,
    186: 1257,
    204: 1251,
    222: 874,
    238: 1250,
    0: 1252,
}
"""By a font's `fcharset`."""
_SIGNS = {
    b"par": "\n",
    b"line": "\n",
    b"tab": "\t",
    b"cell": "\t",
    b"row": "\n",
    b"~": "\xa0",
    b"lquote": "\u2018",
    b"rquote": "\u2019",
    b"ldblquote": "\u201c",
    b"rdblquote": "\u201d",
    b"bullet": "\u2022",
    b"endash": "\u2013",
    b"emdash": "\u2014",
    b"_": "-",
}
_NOT_TEXT = (b"*", b"fonttbl", b"colortbl", b"stylesheet", b"info", b"pict", b"pntext")


class _Group(NamedTuple):
    code_page: int
    is_text: bool = True
    is_tag: bool = False
    is_rtf_only: bool = False
    substitutes: int = 1
    """How many characters follow a Unicode one, for readers that do not know it."""


def body_in_rtf(packed: bytes, plain: str) -> Body:
    """The HTML that the RTF wraps; else the plain text; else the RTF's own words."""
    try:
        rtf = decompress(packed) if packed else b""
    except Exception:  # The library raises nothing narrower.
        if not plain.strip():
            raise ReadError("corrupt", "The message's body is damaged. Save it anew.") from None
        rtf = b""
    if b"\\fromhtml" in rtf[:200] and has_words(html := ("html", _text(rtf, is_html=True))):
        return "html", html[1]
    return "plain", plain if plain.strip() else _text(rtf, is_html=False)


def _text(rtf: bytes, is_html: bool) -> str:
    texts = []
    for (code_page, is_tag), run in groupby(_pieces(rtf), key=lambda piece: piece[:2]):
        data = b"".join(piece[2] for piece in run)
        try:
            text = data.decode(f"cp{code_page}" if code_page else "utf-16-le", "replace")
        except LookupError:
            text = data.decode("cp1252", "replace")
        texts.append(escape(text, quote=False) if is_html and not is_tag else text)
    return "".join(texts)


def _pieces(rtf: bytes) -> Iterator[tuple[int, bool, bytes]]:
    """A code page, or 0 for UTF-16; whether it is markup; and the bytes."""
    stated = re.search(rb"\\ansicpg(\d{1,5})", rtf[:200])
    default = int(stated[1]) if stated else 1252
    fonts = {int(font): _CODE_PAGES.get(int(kind), default) for font, kind in _FONT.findall(rtf)}
    groups, to_skip = [_Group(default)], 0
    for token in _TOKEN.finditer(rtf):
        word, number, hexadecimal, sign, brace, text = token.groups()
        group = groups[-1]
        is_shown = group.is_text and (group.is_tag or not group.is_rtf_only)
        if brace == b"{":
            groups.append(group)
        elif brace:
            del groups[max(1, len(groups) - 1) :]
            to_skip = 0
        elif (
            data := text or (hexadecimal and bytes.fromhex(hexadecimal.decode())) or _literal(sign)
        ):
            data, to_skip = data[to_skip:], max(0, to_skip - len(data))
            if is_shown and data:
                yield default if group.is_tag else group.code_page, group.is_tag, data
        elif word == b"u" and number:
            to_skip = group.substitutes
            if is_shown:
                yield 0, group.is_tag, (int(number) & 0xFFFF).to_bytes(2, "little")
        elif (word or sign) not in _SIGNS:
            groups[-1] = _after(group, word or sign, int(number or 1), fonts)
        elif is_shown:
            yield 0, group.is_tag, _SIGNS[word or sign].encode("utf-16-le")


def _literal(sign: bytes | None) -> bytes | None:
    return sign if sign in (b"\\", b"{", b"}") else None


def _after(group: _Group, word: bytes, number: int, fonts: dict[int, int]) -> _Group:
    match word:
        case b"htmltag":
            return group._replace(is_text=True, is_tag=True)
        case b"htmlrtf":
            return group._replace(is_rtf_only=bool(number))
        case b"f":
            return group._replace(code_page=fonts.get(number, group.code_page))
        case b"uc":
            return group._replace(substitutes=max(0, number))
    return group._replace(is_text=False) if word in _NOT_TEXT else group
