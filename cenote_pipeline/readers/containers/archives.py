"""zip and tar archives, and single files that gzip, bzip2 or xz has packed."""

import bz2
import copy
import gzip
import lzma
import re
import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

from cenote_pipeline.errors import ReadError
from cenote_pipeline.readers.budget import Budget
from cenote_pipeline.readers.containers.member import ARCHIVES, PIECE_BYTES, Member

_OPENERS: dict[str, Any] = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}
_DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, struct.error),
    *(EOFError, OSError, ValueError, OverflowError, NotImplementedError, RecursionError),
)
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_ZIP_END_BYTES = 66_000
"""A zip's last records, behind which a comment of up to 65,535 bytes may stand."""
_IS_ENCRYPTED, _HAS_UTF8_NAME = 0x1, 0x800
_UNICODE_PATH_FIELD = 0x7075
ZIPPED_DOCUMENTS = ("docx", "pptx", "xlsx", "xlsb", "odt", "ods", "odp", "epub")
_PROGRAMS_PART = re.compile(r"\[Content_Types\]\.xml|META-INF/MANIFEST\.MF|[^/]+\.dist-info/WHEEL")
_DOCUMENTS_PART = re.compile(
    r"(?i)mimetype|word.document\d*\.xml|ppt.presentation\.xml|xl.workbook\.(xml|bin)"
)
_LINK = ReadError("link", "This is a link, so it is not followed.")
_LOCKED = ReadError("encrypted", "It needs a password to open. Pack a copy without one.")


def zip_members(stream: IO[bytes], budget: Budget) -> Iterator[Member]:
    """The sizes that a zip states are checked first. `zipfile` gives no more than is stated."""
    with _damage_reported():
        budget.check(members=_stated_count(stream))
        with zipfile.ZipFile(stream) as archive:
            entries = [e for e in archive.infolist() if not _zip_name(e).endswith(("/", "\\"))]
            budget.check(len(entries), sum(entry.file_size for entry in entries))
            if _follows_another_zip(stream, archive):
                raise ReadError("corrupt", "It is several zip files joined together. Pack it anew.")
            sized = [entry for entry in entries if entry.file_size]
            if sized and all(entry.flag_bits & _IS_ENCRYPTED for entry in sized):
                raise ReadError(_LOCKED.code, _LOCKED.cause)
            for entry in entries:
                yield Member(_zip_name(entry), _zip_pieces(archive, entry), _zip_error(entry))


def tar_members(stream: IO[bytes], budget: Budget) -> Iterator[Member]:
    watched = _TarStream(stream, limit := Budget(budget.settings))
    with _damage_reported():
        archive = tarfile.TarFile(fileobj=watched, encoding="utf-8")  # type: ignore[arg-type]
        while entry := archive.next() or _first_of_next_tar(archive, watched):
            archive.members.clear()  # type: ignore[attr-defined]
            limit.check(unpacked=entry.offset_data + entry.size)
            if entry.issym() or entry.islnk():
                yield Member(entry.name, error=_LINK)
            elif entry.isreg() and (content := archive.extractfile(entry)):
                yield Member(entry.name, _pieces(content))


def _first_of_next_tar(archive: tarfile.TarFile, stream: "_TarStream") -> tarfile.TarInfo | None:
    """Archives may be joined end to end. This also reaches a compressed stream's checksum."""
    if stream.last != bytes(tarfile.BLOCKSIZE):  # `tarfile` takes a damaged header for the end.
        raise EOFError
    archive.offset, archive.ignore_zeros, stream.first_filled = stream.tell(), True, None
    entry = archive.next()
    archive.ignore_zeros = False
    if stream.first_filled:
        offset, block = stream.first_filled
        if entry.offset != offset if entry else b"ustar" in block:
            raise EOFError
    return entry


def packed_members(stream: IO[bytes], budget: Budget, packer: str) -> Iterator[Member]:
    """The members of a compressed tar, or else the one file."""
    with _damage_reported(), _OPENERS[packer](stream) as content:
        head = content.read(tarfile.BLOCKSIZE)
        content.seek(0)
        if _is_tar(head):
            yield from tar_members(content, budget)
        else:
            yield Member("", _pieces(content))


def is_document(stream: IO[bytes], claimed: str) -> bool:
    """Whether a zip is some program's own format, such as Word's, whose parts are no members."""
    if claimed in ZIPPED_DOCUMENTS:
        return True
    try:
        with _damage_reported():
            names = [] if _stated_count(stream) else zipfile.ZipFile(stream).namelist()
    except ReadError:
        return claimed not in ARCHIVES
    if claimed != "zip" and any(map(_PROGRAMS_PART.fullmatch, names)):
        return True
    return any(map(_DOCUMENTS_PART.fullmatch, names))


def _is_tar(head: bytes) -> bool:
    """By the header's checksum, since the oldest tars have no signature."""
    try:
        tarfile.TarInfo.frombuf(head[: tarfile.BLOCKSIZE], "utf-8", "surrogateescape")
    except (tarfile.HeaderError, ValueError):
        return False
    return True


class _TarStream:
    """`tarfile` would load a long name whole, whatever size its header claims."""

    def __init__(self, stream: IO[bytes], limit: Budget) -> None:
        self._stream, self._limit, self.seek, self.tell = stream, limit, stream.seek, stream.tell
        self.last = b""
        self.first_filled: tuple[int, bytes] | None = (0, b"")
        """Once set to None, it becomes the next block that is not all zeros, with its offset."""

    def read(self, size: int) -> bytes:
        if not 0 <= size <= 2 * PIECE_BYTES:
            raise tarfile.ReadError
        self.last = self._stream.read(size)
        if not self.first_filled and self.last.strip(b"\0"):
            self.first_filled = self.tell() - len(self.last), self.last
        self._limit.check(unpacked=self.tell())
        return self.last


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        # The unpackers raise OSError too, but without a number. 22 is a seek to a bad offset.
        if isinstance(error, OSError) and error.errno not in (None, 22):
            raise
        raise ReadError("corrupt", "The archive is damaged or cut short. Copy it again.") from None


def _pieces(content: IO[bytes]) -> Iterator[bytes]:
    with _damage_reported():
        yield from iter(partial(content.read, PIECE_BYTES), b"")


def _follows_another_zip(stream: IO[bytes], archive: zipfile.ZipFile) -> bool:
    """`zipfile` would list only the last."""
    start = min((entry.header_offset for entry in archive.infolist()), default=0)
    stream.seek(max(0, start - _ZIP_END_BYTES))
    return start > 0 and b"PK\x05\x06" in stream.read(min(start, _ZIP_END_BYTES))


def _stated_count(stream: IO[bytes]) -> int:
    """How many entries a zip of over 65,535 says it has. Merely listing a million takes seconds."""
    stream.seek(max(0, stream.seek(0, 2) - _ZIP_END_BYTES))
    _, found, record = stream.read().rpartition(b"PK\x06\x06")
    return int.from_bytes(record[28:36], "little") if found and record[52:56] == b"PK\6\7" else 0


def _zip_name(entry: zipfile.ZipInfo) -> str:
    if entry.flag_bits & _HAS_UTF8_NAME:
        return entry.orig_filename
    raw, fields = entry.orig_filename.encode("cp437"), entry.extra
    while len(fields) >= 4:
        kind, size = struct.unpack_from("<HH", fields)
        if kind == _UNICODE_PATH_FIELD and fields[5:9] == struct.pack("<I", zlib.crc32(raw)):
            raw = fields[9 : 4 + size]
        fields = fields[4 + size :]
    return raw.decode(errors="surrogateescape")


def _zip_error(entry: zipfile.ZipInfo) -> ReadError | None:
    if stat.S_ISLNK(entry.external_attr >> 16):
        return _LINK
    if entry.flag_bits & _IS_ENCRYPTED:
        return _LOCKED
    if entry.compress_type not in _ZIP_METHODS:
        return ReadError("unsupported", "It is packed by a rare method. Pack it anew with Deflate.")
    return None


def _zip_pieces(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[bytes]:
    """But for Deflate, `zipfile` unpacks all that it has read at once, however much that gives."""
    with _damage_reported():
        if entry.compress_type == zipfile.ZIP_BZIP2:
            packed: Any = copy.copy(entry)
            packed.compress_type, packed.file_size = zipfile.ZIP_STORED, entry.compress_size
            packed.CRC = None  # bzip2 has checksums of its own.
            with bz2.BZ2File(archive.open(packed)) as unpacked:
                yield from _pieces(unpacked)
            return
        size = 4096 if entry.compress_type == zipfile.ZIP_LZMA else PIECE_BYTES
        with archive.open(entry) as content:
            yield from iter(partial(content.read, size), b"")
