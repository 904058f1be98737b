"""A source behind an fsspec URL, such as a prefix in an S3 bucket."""

from importlib.util import find_spec
from typing import Any

from cenote_pipeline.errors import ConfigurationError, missing_extra
from cenote_pipeline.project.locations import expand_options
from cenote_pipeline.project.model import Source
from cenote_pipeline.sources.entry import Entry

_VERSION_KEYS = ("ETag", "etag", "generation", "mtime", "LastModified", "last_modified", "created")
_CAUSES = {
    "FileNotFoundError": "Nothing is stored there",
    "PermissionError": "The storage denies access (wrong credentials, a wrong clock, or archived)",
    "NoCredentialsError": "No credentials were found",
    "ProfileNotFound": "There is no such AWS profile",
    "EndpointConnectionError": "The storage does not answer",
}


class RemoteDrive:
    """Credentials go from the environment to the back end, and into no message."""

    def __init__(self, source: Source) -> None:
        scheme = source.location.partition("://")[0]
        is_s3 = scheme in ("s3", "s3a")
        if not find_spec("s3fs" if is_s3 else "fsspec"):
            raise missing_extra("s3", f"The source {source.location}")
        import fsspec

        # In several ranges at once, an object that is being replaced could arrive half old.
        options = ({"max_concurrency": 1} if is_s3 else {}) | expand_options(source.options)
        try:
            fsspec.get_filesystem_class(scheme.partition("::")[0])
        except (ImportError, ValueError) as error:
            raise ConfigurationError(f"{source.location} cannot be opened: {error}.") from None
        try:
            self._system, root = fsspec.url_to_fs(source.location, **options)
        except Exception as error:
            raise _without_details(error) from None
        self._root = root.rstrip("/") + "/"

    def entries(self, folder: str) -> list[Entry]:
        own = (self._root + folder).rstrip("/")
        try:
            self._system.invalidate_cache()
            listing = self._system.ls(own + "/", detail=True)
        except Exception as error:
            # fsspec would hand the sensor this instance for ever, with keys that may have expired.
            self._system.clear_instance_cache()
            raise _without_details(error) from None
        if [(info["name"], info["type"]) for info in listing] == [(own, "file")]:
            raise OSError(0, "It is a file, not a folder")
        named = ((info["name"].rstrip("/").removeprefix(own).lstrip("/"), info) for info in listing)
        # Consoles write an empty object for each folder, which comes back without a name.
        return [_entry(name, info) for name, info in named if name]

    def read(self, path: str) -> bytes:
        try:
            return bytes(self._system.cat_file(self._root + path))
        except Exception as error:
            raise _without_details(error) from None


def _entry(name: str, info: dict[str, Any]) -> Entry:
    if info["type"] != "file":
        return Entry(name, "folder" if info["type"] == "directory" else "link")
    size = info["size"] or 0
    version = next((info[key] for key in _VERSION_KEYS if info.get(key)), None)
    return Entry(name, "file", size, f"{size}:{version}", is_settled=version is not None)


def _without_details(error: Exception) -> OSError:
    """A back end's message may quote a key or a signed URL, so only the error's type is kept.

    It is never a `FileNotFoundError`, which would count as a deletion.
    """
    kind = type(error).__name__
    return OSError(0, _CAUSES.get(kind, f"The storage failed with {kind}"))
