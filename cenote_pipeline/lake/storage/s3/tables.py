"""Keeping an organization's share of the public tables in step with its files."""

import time
from collections.abc import Callable, Collection, Mapping

from cenote_pipeline.lake.storage.s3.bucket import Bucket, in_parallel
from cenote_pipeline.lake.storage.s3.delta import (
    copy_key,
    hashed_folder,
    partition_folder,
    replace_partition,
)
from cenote_pipeline.lake.storage.s3.lease import File, Lease, Published

GRACE_SECONDS = 3600
"""A replaced copy stays this long for a reader that has opened the table before."""


def folder_of(organization: str, published: Published | None) -> str:
    """Where in a table the organization's files were last put."""
    return (published and published.folder) or hashed_folder(organization)


class Tables:
    """Users read copies, so that they need no access to `_state`. It lasts for one lease."""

    def __init__(self, bucket: Bucket, organization: str, lease: Lease) -> None:
        self._bucket, self._organization, self._lease = bucket, organization, lease
        self._folder = partition_folder(organization)
        self._shown: dict[str, list[str]] = {}
        self._damaged: set[str] = set()

    def publish(
        self, table: str, files: Mapping[str, File], checked_key: Callable[[str], str]
    ) -> None:
        """`files` are by name. `checked_key` gives one's key, once it is known to be sound."""
        tokens, published = [file.token for file in files.values()], self._lease.head.published
        if self._shown.get(table) != tokens and not self._is_logged(published.get(table), tokens):
            names = dict(zip(self._keys(table, tokens), files, strict=True))
            present = self._copies(table)
            missing = [key for key, name in names.items() if present.get(key) != files[name].size]
            in_parallel(lambda key: self._bucket.copy(checked_key(names[key]), key), missing)
            sizes = {key.partition("/")[2]: files[name].size for key, name in names.items()}
            entry = replace_partition(
                self._bucket, table, self._organization, sizes, self._lease.save
            )
            published[table] = Published(tokens, *entry, self._folder)
            self._mark_replaced(present, names)
        self._shown[table] = tokens

    def copy_again(self, key: str) -> None:
        """Have the next `publish` overwrite a damaged copy."""
        table = key.partition("/")[0]
        self._shown.pop(table, None)
        self._lease.head.published.pop(table, None)
        self._damaged.add(key)

    def take_replaced(self, at_once: bool = False) -> list[str]:
        """The replaced copies whose time is up, or all that no table has, to be deleted."""
        replaced = self._lease.head.replaced
        if at_once:
            for table, tokens in self._shown.items():
                self._mark_replaced(self._copies(table), self._keys(table, tokens))
        due = [k for k, since in replaced.items() if at_once or time.time() - since > GRACE_SECONDS]
        for key in due:
            del replaced[key]
        return due

    def _is_logged(self, last: Published | None, tokens: list[str]) -> bool:
        if not last or last.tokens != tokens or folder_of(self._organization, last) != self._folder:
            return False
        return self._bucket.etag(last.log_entry).strip('"') == last.etag.strip('"')

    def _mark_replaced(self, present: Collection[str], wanted: Collection[str]) -> None:
        for key in set(present) - set(wanted):
            self._lease.head.replaced.setdefault(key, time.time())

    def _copies(self, table: str) -> dict[str, int]:
        last = self._lease.head.published.get(table)
        return {
            key: 0 if key in self._damaged else each.size
            for folder in {self._folder, folder_of(self._organization, last)}
            for key, each in self._bucket.objects(f"{table}/{folder}").items()
        }

    def _keys(self, table: str, tokens: list[str]) -> list[str]:
        return [copy_key(table, self._folder, token) for token in tokens]
