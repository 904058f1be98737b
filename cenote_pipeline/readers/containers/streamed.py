"""Archives and mailboxes. They may be of any size, so they are gone through and never loaded."""

import re
from collections.abc import Iterator
from typing import IO

from cenote_pipeline.readers.budget import Budget
from cenote_pipeline.readers.containers import archives, mailbox
from cenote_pipeline.readers.containers.member import STREAMED, Member

_SIGNATURE = re.compile(
    rb"(?P<zip>PK\x03\x04|PK\x05\x06)|(?P<gzip>\x1f\x8b\x08)|(?P<xz>\xfd7zXZ\x00)"
    rb"|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P))|(?P<tar>(?s:.{257})ustar[ \x00])"
    rb"|(?P<mbox>" + mailbox.SEPARATOR + rb")"
)
HEAD_BYTES = 1024


def looks_streamed(head: bytes, claimed: str) -> bool:
    """A quick first look. A plug-in, whose claim is its suffix, gets its files as they are."""
    return claimed in STREAMED or (claimed[:1] != "." and _SIGNATURE.match(head) is not None)


def streamed_type(stream: IO[bytes], claimed: str) -> str | None:
    """One of `STREAMED`, by the bytes, or None for a file that a worker has to read."""
    head = stream.read(HEAD_BYTES)
    if not looks_streamed(head, claimed):
        return None
    if not (found := _SIGNATURE.match(head)):
        return claimed if claimed in ("tar", "mbox") and head.strip() else None
    is_list_archive = claimed == "plain" and mailbox.opens_with_date(head)
    if found.lastgroup == "mbox" and claimed not in ("", "mbox") and not is_list_archive:
        return None  # A single message may keep its separator, and a memo may start like one.
    if found.lastgroup == "zip" and archives.is_document(stream, claimed):
        return None
    return found.lastgroup


def streamed_members(stream: IO[bytes], kind: str, budget: Budget) -> Iterator[Member]:
    if kind == "mbox":
        return mailbox.members(stream, budget)
    if kind == "zip":
        return archives.zip_members(stream, budget)
    if kind == "tar":
        return archives.tar_members(stream, budget)
    return archives.packed_members(stream, budget, kind)
