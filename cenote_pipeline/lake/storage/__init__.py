"""The one door to a lake's files. Nothing outside this package opens, lists or deletes one."""

from pathlib import Path

from cenote_pipeline.lake.storage.interface import LakeStorage
from cenote_pipeline.lake.storage.local import LocalLake


def open_lake(location: Path) -> LakeStorage:
    """Nothing is read or made yet."""
    return LocalLake(location)
