"""Permissions on a real disk, as far as a file's owner may set them."""

import getpass
import os
import struct
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from cenote_pipeline.sources.permissions import disk

ME = f"user:{getpass.getuser()}"
OTHER_ACL = "user.other_acl"
"""It stands in for Samba's list, which only root may set."""


@contextmanager
def open_folder():
    """One that everybody can reach, unlike pytest's, and in which new files are open to all."""
    if not hasattr(os, "setxattr"):
        pytest.skip("A disk's permissions are read only on Linux.")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(disk, "_OTHER_ACLS", {OTHER_ACL})
        os.chmod(folder, 0o755)
        mask = os.umask(0o022)
        try:
            yield Path(folder)
        finally:
            os.umask(mask)


def set_acl(path, users=None, groups=None, owner=7, group=0, mask=7, others=0):
    """As `setfacl` does. `users` and `groups` give the rights of each number."""
    entries = [(1, owner, 0), *((2, r, uid) for uid, r in sorted((users or {}).items()))]
    entries += [(4, group, 0), *((8, r, gid) for gid, r in sorted((groups or {}).items()))]
    entries += [(16, mask, 0), (32, others, 0)]
    data = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    os.setxattr(path, "system.posix_acl_access", data)
