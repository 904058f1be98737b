"""A container's table of contents. It follows from the bytes alone, wherever they lie."""

from collections.abc import Iterable
from hashlib import sha256
from typing import IO, Any

import msgspec

from cenote_pipeline.errors import ConfigurationError, ReadError
from cenote_pipeline.project.strict_yaml import Node
from cenote_pipeline.readers.budget import Budget, OverBudgetError
from cenote_pipeline.readers.containers.member import ARCHIVES, PIECE_BYTES, Member, readable_names
from cenote_pipeline.sources.walk import SIDECAR

RESTRICTING_SIDECAR = (
    "sidecar",
    "It holds a sidecar that has an acl or cannot be read, and those are not obeyed inside a "
    "container. Unpack it, or move the list beside the container.",
)
_HARMLESS_SIDECAR = ("unsupported", "A sidecar inside a container is not obeyed.")
_MISNAMED_SIDECARS = ("meta.yaml", "meta.yml", ".meta.yaml", ".meta.yml")


class Listed(msgspec.Struct, array_like=True, gc=False):
    """A `Member` without its bytes. `error` is a code and a cause."""

    name: str
    size: int = 0
    file_hash: str | None = None
    claimed: str | None = None
    error: tuple[str, str] | None = None
    labels: dict[str, Any] | None = None


decode_contents = msgspec.msgpack.Decoder(list[Listed]).decode


def hash_of(stream: IO[bytes]) -> str:
    digest = sha256()
    while piece := stream.read(PIECE_BYTES):
        digest.update(piece)
    return digest.hexdigest()


def list_members(members: Iterable[Member], budget: Budget, kind: str) -> list[Listed]:
    """Every member is hashed, excluded ones too, so that the result holds under any patterns.

    `kind` is the container's content type. Messages and lines are not packed, and a worker has
    already counted what it unpacked.
    """
    contents = []
    for member in members:
        budget.spend(members=1)
        contents.append(_listed(member, budget if kind in (*ARCHIVES, "parquet") else None))
    names = readable_names([(entry.name, entry.claimed is None) for entry in contents])
    for entry, name in zip(contents, names, strict=True):
        entry.name = name
    return contents


def _listed(member: Member, budget: Budget | None) -> Listed:
    entry = Listed(member.name, claimed=member.claimed, labels=member.labels)
    digest, start, error = sha256(), b"", member.error
    try:
        for piece in () if error else member.pieces:
            if budget:
                budget.spend(unpacked=len(piece))
            digest.update(piece)
            entry.size += len(piece)
            start += piece if len(start) < PIECE_BYTES else b""
    except OverBudgetError:
        raise
    except ReadError as damage:
        error = damage
    if error:
        entry.error = error.code, error.cause
    else:
        entry.file_hash = digest.hexdigest()
    if member.claimed is None and "meta.y" in member.name.lower():
        entry.error = _as_sidecar(member.name, None if error else start) or entry.error
    return entry


def _as_sidecar(path: str, data: bytes | None) -> tuple[str, str] | None:
    name = path.replace("\\", "/").rpartition("/")[2]
    is_sidecar = SIDECAR.fullmatch(name) is not None
    if not is_sidecar and name.lower() not in _MISNAMED_SIDECARS:
        return None
    try:
        if data is None or len(data) >= PIECE_BYTES:
            has_acl = True
        else:
            has_acl = any(key.lower() == "acl" for key in Node.parse(data, name).mapping())
    except (ConfigurationError, ReadError):
        # Other programs have a meta.yaml too, and a conda recipe is not even valid YAML.
        has_acl = is_sidecar or b"\nacl" in b"\n" + (data or b"")
    return RESTRICTING_SIDECAR if has_acl else _HARMLESS_SIDECAR if is_sidecar else None
