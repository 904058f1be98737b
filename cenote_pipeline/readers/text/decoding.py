"""From the bytes of a text file, however it was saved, to a string."""

from contextlib import suppress

# What people save today, each in its widest form. Rarer code pages only add wrong guesses.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("utf-32", "utf-32-le", "utf-32-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258"),
    *("cp874", "cp932", "cp949", "gb18030", "big5hkscs", "euc_jis_2004", "iso2022_jp_2"),
    *("iso8859-2", "iso8859-5", "iso8859-6", "iso8859-7", "iso8859-8", "iso8859-15"),
    *("koi8-r", "koi8-u", "cp850", "cp866", "mac-roman"),
)


def decode(data: bytes, charset: str | None = None) -> str | None:
    """The text, or None where the bytes are not text. `charset` is what MIME declares."""
    if charset:
        with suppress(LookupError, ValueError):  # A name that Python does not know says nothing.
            return data.decode(charset, "replace")
    encoding = encoding_of(data)
    return data.decode(encoding, "replace") if encoding else None


def encoding_of(data: bytes) -> str | None:
    import chardet  # Slow to load, and a process that only lists files never needs it.

    return chardet.detect(
        data.replace(b"\x1b[", b" ["),  # It would take a log with terminal colours for binary data.
        max_bytes=len(data) + 1,
        include_encodings=_ENCODINGS,
        prefer_superset=True,
        compat_names=False,
    )["encoding"]
