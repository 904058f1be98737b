"""One document inside a container, as the container's reader hands it over."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from cenote_pipeline.errors import ReadError

ARCHIVES = ("zip", "tar", "gzip", "bzip2", "xz")
STREAMED = (*ARCHIVES, "mbox")
"""The containers that are gone through and never loaded whole, beside files of records."""
FORWARDED_MSG = b"\0Outlook message\0"
"""In Outlook's files a forwarded message is no file. As a member it is this, then its streams."""
PIECE_BYTES = 1 << 20
# Windows writes a zip's names in the code page of its console, and older Unix in ISO 8859 or EUC.
_NAME_ENCODINGS = (
    *("cp850", "cp852", "cp857", "cp862", "cp866", "cp737", "cp874", "cp1252", "cp1256"),
    *("cp932", "cp949", "gb18030", "big5hkscs", "euc_jis_2004"),
)
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")


class Member(NamedTuple):
    """A member. In a streamed container, its `pieces` can be read only before the next member.

    Without a `claimed` type it is a file: `name` is a path, and says how to read it. An empty name
    stands for the container's, less its extension. `labels` are a record's own `acl` and `url`.
    """

    name: str
    pieces: Iterable[bytes] = ()
    error: ReadError | None = None
    claimed: str | None = None
    labels: dict[str, Any] | None = None


def readable_names(members: Sequence[tuple[str, bool]]) -> list[str]:
    """Each (name, whether it is a path) as text in NFC. A path loses `..` and a leading `/`.

    Bytes that are not UTF-8 come as surrogate escapes. One name is too short to tell its code page
    by, so all are decoded together.
    """
    raw = {name: name.encode(errors="surrogateescape") for name, _ in members if _has_bytes(name)}
    encoding = _encoding_of(list(raw.values())) if raw else ""
    return [
        _tidy(raw[name].decode(encoding, "replace") if name in raw else name, is_path)
        for name, is_path in members
    ]


def file_name(stated: str) -> str:
    """An attachment's name. A sender's folders mean nothing here, and a subject may have a `/`."""
    return _UNPRINTABLE.sub(" ", re.split(r"[/\\]", stated)[-1]).strip()


def _has_bytes(name: str) -> bool:
    return not name.isascii() and re.search("[\udc80-\udcff]", name) is not None


def _encoding_of(names: list[bytes]) -> str:
    import chardet  # Slow to load, and UTF-8 never needs it.

    # Extensions and a folder that is named again and again would outweigh the rest.
    words = {word.rpartition(b".")[0] or word for name in names for word in name.split(b"/")}
    sample = b" ".join(sorted(word for word in words if not word.isascii()))
    found = chardet.detect(sample, include_encodings=_NAME_ENCODINGS, compat_names=False)
    return found["encoding"] or "cp850"


def _tidy(name: str, is_path: bool) -> str:
    name = unicodedata.normalize("NFC", _UNPRINTABLE.sub(" ", name))
    if not is_path or not name:
        return name
    steps = [step for step in name.replace("\\", "/").split("/") if step not in ("", ".", "..")]
    return "/".join(steps) or "unnamed"
