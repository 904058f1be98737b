import bz2
import gzip
import lzma
import random
import stat
import struct
import tarfile
import tracemalloc
import zipfile
import zlib
from hashlib import sha256
from io import BytesIO

import pytest

from cenote_pipeline import ReadError, read_document
from cenote_pipeline.readers.containers import mailbox as mailboxes
from cenote_pipeline.readers.containers.streamed import streamed_type
from cenote_pipeline_tests.readers.containers.files import listed, mailbox, message, tar_of, zip_of
from cenote_pipeline_tests.readers.office.files import paragraph, word_file
from cenote_pipeline_tests.sites import prose

FILES = {"a.md": prose("a"), "deep/b.md": prose("b")}
ARCHIVES = {
    "zip": zip_of(FILES),
    "zip by bzip2": zip_of(FILES, zipfile.ZIP_BZIP2),
    "zip by lzma": zip_of(FILES, zipfile.ZIP_LZMA),
    **{f"tar.{packer}": tar_of(FILES, f"w:{packer}") for packer in ("", "gz", "bz2", "xz")},
}


def digest(data):
    return sha256(data if isinstance(data, bytes) else data.encode()).hexdigest()


def code_of(data, claimed="", **settings):
    with pytest.raises(ReadError) as caught:
        listed(data, claimed, **settings)
    return caught.value.code


def with_raw_names(*names):
    """As Windows writes them: without the mark for UTF-8."""
    standins = [chr(65 + number) * len(name) for number, name in enumerate(names)]
    data = zip_of(dict.fromkeys(standins, "text"))
    for standin, name in zip(standins, names, strict=True):
        data = data.replace(standin.encode(), name)
    return data


@pytest.mark.parametrize("kind", ARCHIVES)
def test_an_archive_is_known_by_its_bytes_and_gives_its_files(kind):
    found = {entry.name: entry.file_hash for entry in listed(ARCHIVES[kind])}
    assert found == {name: digest(text) for name, text in FILES.items()}


@pytest.mark.parametrize("packer", [gzip, bz2, lzma])
def test_a_single_packed_file_is_one_member(packer):
    assert [(e.name, e.file_hash) for e in listed(packer.compress(b"text"))] == [
        ("", digest("text"))
    ]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        (
            "cp932",
            ["資料/予定表.txt", "資料/表示ソフト.md"],
        ),  # Some of these end in the byte of `\`.
        ("gbk", ["合同/采购合同.txt", "会议记录.md"]),
        ("cp866", ["Документы/Договор аренды.txt", "Отчёт за год.md"]),
        ("cp850", ["Verträge/Kündigung.md", "Übersicht der Größen.txt"]),
        ("utf-8", ["Résumé.md"]),
    ],
)
def test_names_come_out_as_their_owner_sees_them(encoding, names):
    data = with_raw_names(*(name.encode(encoding) for name in names))
    assert [entry.name for entry in listed(data)] == names


def test_the_unicode_name_that_some_packers_add_is_used():
    entry = zipfile.ZipInfo("_.md")
    entry.extra = struct.pack("<HHBI", 0x7075, 10, 1, zlib.crc32(b"_.md")) + "ж.md".encode()
    assert [found.name for found in listed(zip_of({entry: "text"}))] == ["ж.md"]


def test_names_cannot_lead_out_of_their_container():
    names = ["../../x.md", "/etc/y.md", "dos\\z.md", "./a/./b.md", "..", "line\nbreak.md"]
    wanted = ["x.md", "etc/y.md", "dos/z.md", "a/b.md", "unnamed", "line break.md"]
    for pack in (zip_of, tar_of):
        assert [entry.name for entry in listed(pack(dict.fromkeys(names, "text")))] == wanted


def test_links_are_listed_and_not_followed():
    in_zip, in_tar = zipfile.ZipInfo("link.md"), tarfile.TarInfo("link.md")
    in_zip.external_attr = (stat.S_IFLNK | 0o777) << 16
    in_tar.type, in_tar.linkname = tarfile.SYMTYPE, "a.md"
    for data in (zip_of({"a.md": "x", in_zip: "a.md"}), tar_of({"a.md": "x", in_tar: ""})):
        assert [entry.error and entry.error[0] for entry in listed(data)] == [None, "link"]


def test_a_member_with_a_bad_checksum_fails_alone():
    data = zip_of(FILES, zipfile.ZIP_STORED).replace(b"Part 1 of a", b"Part 9 of a")
    assert [entry.error and entry.error[0] for entry in listed(data)] == ["corrupt", None]


def test_a_password_fails_the_members_that_have_it_or_else_the_archive():
    mark, locked = b"PK\x01\x02\x14\x03\x14\x00\x00", b"PK\x01\x02\x14\x03\x14\x00\x01"
    one = listed(ARCHIVES["zip"].replace(mark, locked, 1))
    assert [entry.error and entry.error[0] for entry in one] == ["encrypted", None]
    assert code_of(ARCHIVES["zip"].replace(mark, locked)) == "encrypted"


@pytest.mark.parametrize("kind", ["zip", "tar.gz", "tar.xz"])
def test_an_archive_that_is_cut_short_is_corrupt(kind):
    assert code_of(ARCHIVES[kind][:-30], "zip") == "corrupt"


def test_a_tar_that_ends_between_two_members_is_not_taken_for_whole():
    data = ARCHIVES["tar."]
    assert code_of(data[: data.index(b"deep/b.md")]) == "corrupt"


@pytest.mark.parametrize("kind", ARCHIVES)
def test_damage_is_reported_and_never_gives_other_bytes_unnoticed(kind):
    chance, good = random.Random(kind), set(map(digest, FILES.values()))
    for _ in range(150):
        data = bytearray(ARCHIVES[kind])
        data[chance.randrange(10, min(len(data), 3000))] ^= 1 << chance.randrange(8)
        try:
            hashes = {entry.file_hash for entry in listed(bytes(data), "tar")} - {None}
        except ReadError:
            continue
        assert hashes <= good or kind == "tar."  # A plain tar has no checksum of its files.


@pytest.mark.parametrize(
    "pack",
    [
        lambda zeros: zip_of({"a.txt": zeros}),
        lambda zeros: tar_of({"a.txt": zeros}, "w:gz"),
        gzip.compress,
    ],
)
def test_what_unpacks_past_the_limit_is_refused_in_little_memory(pack):
    data = pack(bytes(40_000_000))
    tracemalloc.start()
    try:
        assert code_of(data, max_unpacked_mb=30) == "max_unpacked_mb"
        assert tracemalloc.get_traced_memory()[1] < 8_000_000
    finally:
        tracemalloc.stop()


def test_too_many_members_are_refused():
    for data in (ARCHIVES["zip"], ARCHIVES["tar.gz"], mailbox(*[message("a", "b")] * 2)):
        assert code_of(data, max_members=1) == "max_members"


def test_an_office_file_is_no_archive_whatever_its_name():
    assert streamed_type(BytesIO(word_file(paragraph("Fees"))), "zip") is None
    stored = zip_of({"a.docx": word_file(paragraph("Fees"))}, zipfile.ZIP_STORED)
    assert streamed_type(BytesIO(stored), "") == "zip"


def test_the_library_says_that_an_archive_is_no_single_document(site):
    with pytest.raises(ReadError, match="A run reads its members") as caught:
        read_document(site.write("box.zip", ARCHIVES["zip"]))
    assert caught.value.code == "unsupported"


@pytest.mark.parametrize("piece", [7, 100, 1 << 20])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_a_mailbox_gives_each_message_under_its_id(monkeypatch, piece, newline):
    monkeypatch.setattr(mailboxes, "PIECE_BYTES", piece)
    first = message("Gate", "Hello.\n\nFrom Monday it is locked.", identifier="1@x")
    first, second = (own.replace(b"\n", newline) for own in (first, message("Anonymous", "Hello.")))
    data = mailbox(first, second)
    for variant in (data, data.replace(b">From", b"From")):
        wanted = [digest(own.rstrip() + b"\n") for own in (first, second)]
        found = [(entry.name, entry.file_hash) for entry in listed(variant)]
        assert found == [("1@x", wanted[0]), (wanted[1][:16], wanted[1])]
