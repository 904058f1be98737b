"""From the bytes of a text file, however it was saved, to a string."""

import codecs
import re
from itertools import islice

_SAMPLE = 16_384
_WIDE_SAMPLE = 2048
_MOST_HIGH_BYTES = 16
_DECLARATION = re.compile(
    rb"(?i)(?:<meta\s[^<>]{0,200}?charset|<\?xml\s[^<>]{0,200}?encoding|-\*- coding)"
    rb"\s*[=:]\s*[\"']?([\w-]{2,30})"
)
# What people save today, each in its widest form. Rarer code pages only add wrong guesses.
_LEGACY = (
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258"),
    *("cp874", "cp932", "cp949", "gb18030", "big5hkscs", "euc_jis_2004", "koi8-r", "koi8-u"),
    *("iso8859-2", "iso8859-5", "iso8859-6", "iso8859-7", "iso8859-15", "cp850", "cp866"),
    *("mac-roman", "utf-16-le", "utf-16-be"),
)
# Pages that declare these use the wider code page, and browsers read them so.
_WIDER = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "big5": "big5hkscs",
}
_CONTROL_BYTES = bytes([*range(0x08), *range(0x0E, 0x1B), *range(0x1C, 0x20)])
_NOISE = re.compile("[\x00-\x07\x0e-\x1a\ue000-\uf8ff\ufffd]")
# Any upper byte but Windows-1252's punctuation and signs, in the places where those stand.
_FOREIGN_BYTE = re.compile(
    rb"[\x80-\xff](?<![\x92\x96\x97])"
    rb"(?:(?<![\x80\x85\x91\x93-\x95\x99\xa0\xa3\xa7\xa9\xae\xb0\xb1])|(?<=[a-z].)[a-z])"
)
# A few accented letters leave a near tie, which the commonest alphabet should win.
_ADVANTAGES = {"cp1252": 1.151, "iso8859-15": 1.15, "cp850": 1.15, "mac-roman": 1.15}
# Two alphabets within a word, or an accent without a letter: signs of a wrong guess.
_UNLIKELY = re.compile(r"[a-z][\u0370-\u06ff]++[a-z]|[ˇ˘˙˛˝]")
_SHORT = 400
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


def decode(data: bytes, charset: str | None = None) -> str | None:
    """The text, or None where the bytes are not text. `charset` is what a container declares."""
    has_controls = _controls_in(data[:_SAMPLE]) > 0
    if encoding := _marked_encoding(data) or (has_controls and _unmarked_encoding(data)):
        text = data.decode(encoding, "replace")
        sample = text[:_SAMPLE].rstrip("\0")
        return text if len(_NOISE.findall(sample)) * 30 <= len(sample) + 30 else None
    data = data.removeprefix(codecs.BOM_UTF8)
    if has_controls and _is_binary(data):
        return None
    if b"\x1b" in data and b"\x1b$B" in data and data.isascii():
        return data.decode("iso2022_jp_ext", "replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return _nearly_utf8(data) or _as_declared(data, charset) or _guessed(data)


def _marked_encoding(data: bytes) -> str | None:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    return "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else None


def _unmarked_encoding(data: bytes) -> str | None:
    """UTF-16 or UTF-32, by where the zero bytes lie or by making sense."""
    sample = data[:_WIDE_SAMPLE]
    if not _controls_in(sample) or not sample.strip(b"\0"):
        return None
    for order, high in (("le", 1), ("be", 0)):
        if not any(sample[3 * high :: 4]) and sample[1 + high :: 4].count(0) * 5 > len(sample) > 7:
            return f"utf-32-{order}"
    for order, high in (("le", 1), ("be", 0)):
        # In alphabets the high byte has few values: zero for spaces and ASCII, and the script's.
        highs, lows = sample[high::2], sample[1 - high :: 2]
        is_narrow = sum(byte < 0x21 and byte not in b"\n\r " for byte in highs) * 4 > len(highs) * 3
        if is_narrow and len(set(highs)) <= _MOST_HIGH_BYTES and lows.count(0) * 8 < len(lows):
            return f"utf-16-{order}"
    if sample.isascii() and not _is_binary(sample):
        return None
    return next((e for e in ("utf-16-le", "utf-16-be") if _is_east_asian(sample, e)), None)


def _is_east_asian(sample: bytes, encoding: str) -> bool:
    """Whether nearly all characters are everyday ones, which the national code pages hold."""
    text = sample.decode(encoding, "replace")
    codes = ("gb2312", "big5", "shift_jis", "euc_kr")
    known = max(len(text.encode(code, "ignore").decode(code, "ignore")) for code in codes)
    return len(text) > 7 and known >= 0.95 * len(text)


def _controls_in(sample: bytes) -> int:
    return len(sample) - len(sample.translate(None, _CONTROL_BYTES))


def _is_binary(data: bytes) -> bool:
    """One byte in ten of packed or random data is a control; text has a stray one at most."""
    sample = data[:_SAMPLE].rstrip(b"\0\x1a")
    controls = _controls_in(sample)
    return (controls > 2 and controls * 25 > len(sample)) or (bool(data) and not sample)


def _nearly_utf8(data: bytes) -> str | None:
    """UTF-8 that was cut short, or into which someone pasted a few Windows characters."""
    text, _ = codecs.utf_8_decode(data, "surrogateescape", False)
    wrong = len(_ESCAPED_BYTE.findall(text))
    right = len(text) - len(text.encode("ascii", "ignore")) - wrong
    if right <= wrong * (1 if wrong < 4 else 2):
        return None
    return _ESCAPED_BYTE.sub(
        lambda byte: byte[0].encode(errors="surrogateescape").decode("cp1252", "replace"), text
    )


def _as_declared(data: bytes, charset: str | None) -> str | None:
    if not charset:
        if not (declared := _DECLARATION.search(data, 0, 4096)):
            return None
        charset = declared[1].decode()
    name = charset.lower().removeprefix("x-").removesuffix("-i")  # Hebrew in reading order
    try:
        encoding = codecs.lookup(name).name
        is_wide = encoding.startswith("utf")  # Then the declaration would not have been legible.
        return None if is_wide else data.decode(_WIDER.get(encoding, encoding))
    except (LookupError, ValueError):
        return None


def _guessed(data: bytes) -> str | None:
    sample = data
    if len(data) > _SAMPLE:  # Lines of ASCII say nothing, and might be all that is looked at.
        lines = (line for line in data.splitlines() if not line.isascii())
        sample = b"\n".join(islice(lines, 1000))[: 4 * _SAMPLE]
    if not _FOREIGN_BYTE.search(sample):
        return data.decode("cp1252", "replace")
    import chardet  # Slow to load, and UTF-8 never needs it.

    guesses = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=_LEGACY, compat_names=False
    )
    guesses = [g for g in guesses if _is_likely(sample, g["encoding"])] or guesses
    best = max(guesses, key=lambda g: g["confidence"] * _ADVANTAGES.get(g["encoding"] or "", 1))
    return data.decode(best["encoding"], "replace") if best["encoding"] else None


def _is_likely(sample: bytes, encoding: str | None) -> bool:
    """A short text gives the statistics too little to go on, so its spelling is looked at."""
    if encoding is None or len(sample) > _SHORT:
        return True
    return not _UNLIKELY.search(sample.decode(encoding, "replace"))
