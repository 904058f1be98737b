"""The one door to a lake's files. Nothing outside this package opens, lists or deletes one."""

from importlib.util import find_spec
from pathlib import Path

from cenote_pipeline.errors import missing_extra
from cenote_pipeline.lake.location import Location
from cenote_pipeline.lake.storage.interface import LakeStorage
from cenote_pipeline.lake.storage.local import LocalLake


def open_lake(location: Location) -> LakeStorage:
    """Nothing is read or made yet."""
    if isinstance(location, Path):
        return LocalLake(location)
    if not all(map(find_spec, ("botocore", "deltalake"))):
        raise missing_extra("s3", f"The lake {location}")
    from cenote_pipeline.lake.storage.s3.lake import S3Lake

    return S3Lake(location)
