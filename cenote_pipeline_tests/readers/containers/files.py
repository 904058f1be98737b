"""Small archives, messages and compound files, the same on every call."""

import json
import struct
import tarfile
import warnings
from email.message import EmailMessage
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from cenote_pipeline import Settings
from cenote_pipeline.readers.budget import Budget
from cenote_pipeline.readers.containers.streamed import streamed_members, streamed_type
from cenote_pipeline.readers.formats import READERS
from cenote_pipeline.readers.reading import extract_with_members
from cenote_pipeline.sources.contents import list_members

_END, _NONE = 0xFFFFFFFE, 0xFFFFFFFF


def _pairs(members):
    pairs = members.items() if isinstance(members, dict) else members
    return [(name, data.encode() if isinstance(data, str) else data) for name, data in pairs]


def zip_of(members, method=ZIP_DEFLATED):
    """`members` is a mapping, or pairs of which several may have one name."""
    with ZipFile(buffer := BytesIO(), "w") as archive, warnings.catch_warnings(action="ignore"):
        for name, data in _pairs(members):
            archive.writestr(name if isinstance(name, ZipInfo) else ZipInfo(name), data, method)
    return buffer.getvalue()


def tar_of(members, mode="w"):
    with tarfile.open(fileobj=(buffer := BytesIO()), mode=mode) as archive:
        for name, data in _pairs(members):
            entry = name if isinstance(name, tarfile.TarInfo) else tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, BytesIO(data))
    return buffer.getvalue()


def message(subject, body, attachments=(), identifier=None):
    mail = EmailMessage()
    mail["From"], mail["To"] = "Ada Pilot <ada@harbour.example>", "crew@harbour.example"
    mail["Subject"], mail["Date"] = subject, "Mon, 03 Mar 2031 09:15:00 +0100"
    if identifier:
        mail["Message-ID"] = f"<{identifier}>"
    mail.set_content(body, cte="quoted-printable")
    for name, data in _pairs(attachments):
        mail.add_attachment(data, "application", "octet-stream", filename=name)
        mail.set_boundary("next-part")
    return bytes(mail)


def mailbox(*messages):
    separator = b"From ada@harbour.example Mon Mar  3 09:15:00 2031\n"
    return b"".join(separator + own.replace(b"\nFrom ", b"\n>From ") + b"\n" for own in messages)


def json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def outlook_streams(texts, numbers=(), prefix="", header=32):
    """By property id. Text is stored as Unicode, and bytes by the type in the id's last digits."""
    streams = {
        f"{prefix}__substg1.0_{tag}" + ("001F" if isinstance(value, str) else ""): (
            value.encode("utf-16-le") if isinstance(value, str) else value
        )
        for tag, value in texts.items()
    }
    rows = (struct.pack("<IIQ", int(tag, 16), 0, value) for tag, value in dict(numbers).items())
    return streams | {f"{prefix}__properties_version1.0": bytes(header) + b"".join(rows)}


def compound_file(streams):
    """Of streams under 4,096 bytes, by their paths. A storage's children form one chain."""
    entries, small, small_table = {"": [5, _NONE, _NONE, 0, 0]}, b"", []
    for path, data in streams.items():
        parent = ""
        for step in path.split("/"):
            own = f"{parent}/{step}"
            if own not in entries:
                entries[own] = [1, entries[parent][2], _NONE, 0, 0]
                entries[parent][2] = len(entries) - 1
            parent = own
        count = -(-len(data) // 64)
        entries[own][0], entries[own][3:] = 2, (len(small_table) if data else _END, len(data))
        small_table += _chain(len(small_table), count)
        small += data.ljust(64 * count, b"\0")
    entries[""][4] = len(small)
    directory = b"".join(_entry(path, *values) for path, values in entries.items())
    table, body, starts = [], b"", []
    for part in (small, _numbers(small_table), directory):
        starts.append(len(table))
        table += _chain(len(table), count := -(-len(part) // 512))
        body += part.ljust(512 * count, b"\0")
    counts = 0, 1, starts[2], 0, 4096, starts[1], starts[2] - starts[1], _END, 0
    head = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H6x9I", 62, 3, 0xFFFE, 9, 6, *counts
    )
    return (head + _numbers([len(table)]))[:512] + body + _numbers([*table, 0xFFFFFFFD])


def _chain(start, count):
    return [*range(start + 1, start + count), _END] if count else []


def _numbers(numbers):
    return struct.pack(f"<{len(numbers)}I", *numbers) + b"\xff" * (-4 * len(numbers) % 512)


def _entry(path, kind, sibling, child, start, size):
    name = f"{path.rpartition('/')[2] or 'Root Entry'}\0".encode("utf-16-le")
    return struct.pack(
        "<64sHBB3I36xIQ", name, len(name), kind, 1, _NONE, sibling, child, start, size
    )


def listed(data, claimed="", **settings):
    """The table of contents of an archive or a mailbox."""
    budget, kind = Budget(Settings(**settings)), streamed_type(BytesIO(data), claimed)
    return list_members(streamed_members(BytesIO(data), kind, budget), budget, kind)


def read(data, claimed, **settings):
    """The document, and each member's bytes, or else its error code."""
    document, members, _ = extract_with_members(data, claimed, Settings(**settings), READERS)
    return document, {m.name: m.error.code if m.error else b"".join(m.pieces) for m in members}
