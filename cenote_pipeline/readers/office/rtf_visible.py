"""Rewrites RTF so that its parser reads what a person sees.

Left alone, the parser publishes hidden and deleted text, reads 10³ as 103, and takes the
Macintosh's character sets for Windows-1252.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

from cenote_pipeline.readers.damage import corrupt
from cenote_pipeline.readers.limits import too_deep
from cenote_pipeline.readers.office.symbols import raised

_TOKEN = re.compile(rb"(?s)\\([a-zA-Z]+)(-?\d{1,10})? ?|\\'[0-9a-fA-F]{2}|\\.|[{}]|[^\\{}]+")
_CHARACTERS = re.compile(rb"u|tab|line|bullet|e[mn](?:dash|space)|[lr](?:dbl)?quote")
_SET_APART = re.compile(rb"(header|footer)[lrf]?|(annotation|fonttbl|title|author|creatim|revtim)")
_MAC_ROMAN = b"77"
# Japanese, Korean, simplified and traditional Chinese, whose codes Windows extends.
_WINDOWS_CHARSETS = {_MAC_ROMAN: b"0", b"78": b"128", b"79": b"129", b"80": b"134", b"81": b"136"}


@dataclass
class _Group:
    """The formatting inside a pair of braces, and the name under which its text is set apart."""

    is_hidden: bool = False
    is_deleted: bool = False
    is_raised: bool = False
    font: bytes | None = None
    name: str = ""
    start: int = 0


def visible(data: bytes, max_depth: int) -> tuple[bytes, dict[str, list[bytes]]]:
    """The rewritten file, and its headers, comments and properties, with their closing braces."""
    written: list[bytes] = []
    groups, mac_fonts, position = [_Group()], set[bytes | None](), 0
    set_apart: dict[str, list[bytes]] = defaultdict(list)
    while token := _TOKEN.match(data, position):
        position, group = token.end(), groups[-1]
        text, word, number = token[0], token[1], token[2]
        if text == b"{":
            groups.append(replace(group, name=""))
            if len(groups) > max_depth:
                raise too_deep(max_depth)
        elif text == b"}":
            if len(groups) > 1 and groups.pop().name:
                set_apart[group.name].append(b"".join(written[group.start :]) + b"}")
        elif word == b"bin":
            position, text = position + max(int(number or 0), 0), b""
        elif word == b"fcharset" and number in _WINDOWS_CHARSETS:
            mac_fonts |= {group.font} if number == _MAC_ROMAN else set()
            text = rb"\fcharset%b " % _WINDOWS_CHARSETS[number]
        elif word and not _CHARACTERS.fullmatch(word):
            _apply(word, number, group, len(written) + 1)
        elif text != rb"\*":
            text = _shown(text, group, is_mac=group.font in mac_fonts)
        written.append(text)
    # Some programs forget a closing brace or two, but a file that was cut short ends in the middle.
    if len(groups) > 1 and not data.rstrip(b"\0 \r\n\x1a").endswith(b"}"):
        raise corrupt("document")
    return b"".join(written), set_apart


def _apply(word: bytes, number: bytes | None, group: _Group, following: int) -> None:
    match word:
        case b"v":
            group.is_hidden = number != b"0"
        case b"deleted":
            group.is_deleted = number != b"0"
        case b"super" | b"sub" | b"nosupersub":
            group.is_raised = word == b"super" and number != b"0"
        case b"plain":
            group.is_hidden = group.is_deleted = group.is_raised = False
        case b"f":
            group.font = number
        case _ if named := _SET_APART.fullmatch(word):
            group.name, group.start = (named[1] or named[2]).decode(), following


def _shown(text: bytes, group: _Group, *, is_mac: bool) -> bytes:
    if group.is_hidden or group.is_deleted:
        return b"{}"  # It ends the control word before it, as the text did.
    if is_mac and text.startswith(rb"\'") and len(text) == 4:
        letter = bytes.fromhex(text[2:].decode()).decode("mac-roman")
        return rb"\'%b" % letter.encode("cp1252", "replace").hex().encode()
    if (
        group.is_raised
        and not (digits := raised(text.decode("ascii", "ignore").strip("\r\n"))).isascii()
    ):
        return rb"{\uc0%b}" % b"".join(rb"\u%d " % ord(digit) for digit in digits)
    return text
