"""A disk's owners, modes and POSIX ACLs, from the top folder down to the file."""

import grp
import os
import pwd
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from cenote_pipeline.errors import ConfigurationError
from cenote_pipeline.sources.entry import Readers

_READ, _ENTER = 4, 1
_POSIX_ACL, _NFS4_ACL = "system.posix_acl_access", "system.nfs4_acl"
_OTHER_ACLS = {"security.NTACL", "security.NFS4ACL_xdr", "system.nfs4_acl_xdr", "system.richacl"}
_NAMED_USER, _OWN_GROUP, _NAMED_GROUP = 2, 4, 8
"""Tags of a POSIX ACL's entries. The mode has the others: the owner, the mask and the rest."""
_TRUE_MODES = {
    *("ext2", "ext3", "ext4", "xfs", "btrfs", "bcachefs", "zfs", "f2fs", "tmpfs", "overlay"),
    *("rootfs", "autofs", "erofs", "squashfs", "nfs", "nfs4", "ceph", "lustre"),
}
"""The others, such as SMB, FAT and FUSE mounts, may make a file's mode up."""


class Gate(NamedTuple):
    """Whom one folder lets in, or one file lets read. A user's entry beats those of its groups."""

    users: frozenset[tuple[int, bool]]
    groups: frozenset[tuple[int, bool]]
    others: bool

    @property
    def is_open(self) -> bool:
        return self.others and all(passes for _, passes in self.users | self.groups)

    def admits_user(self, uid: int, gids: frozenset[int] | None) -> bool:
        """`gids` is None for a user whom this machine does not know."""
        if (own := dict(self.users).get(uid)) is not None:
            return own
        if gids is None:
            return self._admits_any_groups()
        return max((passes for gid, passes in self.groups if gid in gids), default=self.others)

    def admits_members(self, gid: int) -> bool:
        """Whatever other groups they are in, and leaving aside the entries of single users."""
        return (gid, True) in self.groups or self._admits_any_groups()

    def _admits_any_groups(self) -> bool:
        return self.others and all(passes for _, passes in self.groups)


class Disk:
    """It remembers folders and accounts, so it serves one listing."""

    def __init__(self) -> None:
        if not hasattr(os, "listxattr"):
            raise ConfigurationError("A folder's `permissions` can be read only on Linux.")
        mounts = (line.split() for line in Path("/proc/self/mounts").read_bytes().splitlines())
        self._kinds = {_unescaped(place): kind.decode() for _, place, kind, *_ in mounts}
        self._way, self._flat = cache(self._gates_into), cache(_flat_list)

    def readers(self, path: str, status: os.stat_result) -> Readers:
        """Raises `OSError` where the disk fails, which says nothing of the file."""
        try:
            gates = self._way(os.path.dirname(path)) | {_gate(path, status, _READ)}
        except (FileNotFoundError, PermissionError, ValueError, struct.error):
            return None
        return self._flat(gates)

    def _gates_into(self, folder: str) -> frozenset[Gate]:
        if folder in self._kinds and self._kinds[folder] not in _TRUE_MODES:
            raise ValueError(folder)
        above = frozenset() if folder == "/" else self._way(os.path.dirname(folder))
        return above | {_gate(folder, os.stat(folder), _ENTER)}


def _unescaped(place: bytes) -> str:
    return os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), place))


def _gate(path: str, status: os.stat_result, needed: int) -> Gate:
    """Raises `ValueError` where a list of another kind decides."""
    names = os.listxattr(path)
    if _OTHER_ACLS.intersection(names) or (_NFS4_ACL in names and _has_nfs4_names(path)):
        raise ValueError(path)
    owner, mask, others = (bool(status.st_mode >> shift & needed) for shift in (6, 3, 0))
    entries = [(_OWN_GROUP, needed, 0)]
    if _POSIX_ACL in names:
        entries = list(struct.iter_unpack("<HHI", os.getxattr(path, _POSIX_ACL)[4:]))
    users, groups = {}, set()
    for tag, rights, number in entries:
        passes = mask and bool(rights & needed)
        if tag == _NAMED_USER:
            users[number] = passes
        elif tag in (_OWN_GROUP, _NAMED_GROUP):
            groups.add((status.st_gid if tag == _OWN_GROUP else number, passes))
    users[status.st_uid] = owner
    return Gate(frozenset(users.items()), frozenset(groups), others)


def _has_nfs4_names(path: str) -> bool:
    """Every file on NFS 4 has a list. With only these three in it, the mode says the same."""
    acl = os.getxattr(path, _NFS4_ACL)
    usual = re.findall(rb"\0\0\0(?:\x06OWNER|\x06GROUP|\x09EVERYONE)@", acl)
    return len(usual) != int.from_bytes(acl[:4])


def _flat_list(all_gates: frozenset[Gate]) -> Readers:
    """The groups whose every member passes all gates, and the users who do."""
    if not (gates := [gate for gate in all_gates if not gate.is_open]):
        return ()
    accounts = {uid: _account(uid) for gate in gates for uid, _ in gate.users}
    barred = [accounts[uid][1] for gate in gates for uid, passes in gate.users if not passes]
    names = set()
    for gid in {gid for gate in gates for gid, passes in gate.groups if passes}:
        has_barred_member = any(gids is None or gid in gids for gids in barred)
        if not has_barred_member and all(gate.admits_members(gid) for gate in gates):
            names.add(f"group:{_group_name(gid)}")
        else:
            accounts |= {uid: _account(uid) for uid in _members(gid)}
    for uid, (name, gids) in accounts.items():
        if all(gate.admits_user(uid, gids) for gate in gates):
            names.add(f"user:{name}")
    return tuple(sorted(names)) or None


def _account(uid: int) -> tuple[str, frozenset[int] | None]:
    with suppress(KeyError):
        user = pwd.getpwuid(uid)
        return user.pw_name, frozenset(os.getgrouplist(user.pw_name, user.pw_gid))
    return str(uid), None


def _group_name(gid: int) -> str:
    with suppress(KeyError):
        return grp.getgrgid(gid).gr_name
    return str(gid)


def _members(gid: int) -> Iterator[int]:
    with suppress(KeyError):
        yield from (pwd.getpwnam(name).pw_uid for name in grp.getgrgid(gid).gr_mem)
