"""From the bytes of a text file, however it was saved, to a string."""

import codecs
import re

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE = 65_536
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
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


def decode(data: bytes) -> str | None:
    """The text, or None where the bytes are not text."""
    if encoding := _wide_encoding(data):
        text = data.decode(encoding, "replace")
        sample = text[:_SAMPLE].rstrip("\0")
        return text if len(_NOISE.findall(sample)) * 30 <= len(sample) + 30 else None
    data = data.removeprefix(codecs.BOM_UTF8)
    if _is_binary(data):
        return None
    if b"\x1b$B" in data[:_SAMPLE] and data.isascii():
        return data.decode("iso2022_jp_ext", "replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return _nearly_utf8(data) or _as_declared(data) or _guessed(data)


def _wide_encoding(data: bytes) -> str | None:
    """UTF-16 or UTF-32, by its mark or by where the zero bytes lie."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    if b"\0" not in (sample := data[:_SAMPLE]):
        return None
    sample = sample.rstrip(b"\0") + b"\0"
    for order, high, low in (("le", 1, 0), ("be", 0, 1)):
        if len(data) % 4 == 0 and len(sample) > 8 and not any(sample[3 * high :: 4]):
            zeros = sample[1 + high :: 4].count(0)
            if zeros * 5 > len(sample):
                return f"utf-32-{order}"
        # Spaces, digits and line ends have a zero high byte in the text of any script.
        spacing = re.findall(rb"(?s)[ \n\r,.0-9]\0" if high else rb"(?s)\0[ \n\r,.0-9]", sample)
        zeros = sample[high::2].count(0)
        is_lopsided = zeros > 2 * sample[low::2].count(0)
        if is_lopsided and (zeros * 4 > len(sample) or (spacing and not _is_utf8_text(sample))):
            return f"utf-16-{order}"
    return None


def _is_utf8_text(sample: bytes) -> bool:
    return not _is_binary(sample) and "\ufffd" not in sample.decode(errors="replace")[:-2]


def _is_binary(data: bytes) -> bool:
    """One byte in ten of packed or random data is a control; text has a stray one at most."""
    sample = data[:_SAMPLE].rstrip(b"\0\x1a")
    controls = len(sample) - len(sample.translate(None, _CONTROL_BYTES))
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


def _as_declared(data: bytes) -> str | None:
    if not (declared := _DECLARATION.search(data, 0, 4096)):
        return None
    try:
        encoding = codecs.lookup(declared[1].decode().lower().removeprefix("x-")).name
        is_wide = encoding.startswith("utf")  # Then the declaration would not have been legible.
        return None if is_wide else data.decode(_WIDER.get(encoding, encoding))
    except (LookupError, ValueError):
        return None


def _guessed(data: bytes) -> str | None:
    import chardet  # Slow to load, and UTF-8 never needs it.

    # Lines of plain ASCII say nothing, and in a long file would be all that is looked at.
    telling = b"\n".join(line for line in data.splitlines() if not line.isascii())
    sample = data if len(data) <= _SAMPLE else telling[:_SAMPLE]
    encoding = chardet.detect(sample, include_encodings=_LEGACY, compat_names=False)["encoding"]
    return data.decode(encoding, "replace") if encoding else None
