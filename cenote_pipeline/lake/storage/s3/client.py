"""Requests to S3, for the lake and for sources. botocore finds the settings, as in AWS's own tools.

Its retries are not used: they stop at a download's first byte, and their pauses may add up to none.
"""

import json
import os
import random
import re
import time
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import cache, lru_cache
from hashlib import md5
from shutil import copyfileobj
from typing import Any, BinaryIO

import botocore.session
from botocore import UNSIGNED, exceptions, xform_name
from botocore.config import Config
from botocore.handlers import add_expect_header
from botocore.loaders import create_loader
from botocore.parsers import ResponseParserError
from urllib3.exceptions import HTTPError

from cenote_pipeline.errors import ConfigurationError
from cenote_pipeline.lake.storage.s3.failures import S3Error

RETRIES = 7
"""For each request. The pauses between them double, and add up to between 10 and 15 seconds."""
FIRST_PAUSE_SECONDS = 0.1
SILENCE_SECONDS = 20
"""A request ends once no byte has moved for this long, however long it has taken."""
_TRIES_PER_SILENCE = 3
"""What such a request counts as, so that a server that hangs is given up after a minute."""
_CONNECTIONS = 64
_PIECE_BYTES = 1 << 20

_CLIENT_ARGUMENTS = {
    "key": "aws_access_key_id",
    "secret": "aws_secret_access_key",
    "token": "aws_session_token",
    "endpoint_url": "endpoint_url",
    "use_ssl": "use_ssl",
}
_OPTIONS = (
    *(*_CLIENT_ARGUMENTS, "profile", "anon", "requester_pays"),
    *("client_kwargs", "config_kwargs", "s3_additional_kwargs"),
)
"""A source's `storage_options`. They are named as in s3fs, which users know from pandas."""
_NO_ANSWER = (
    *(exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.IncompleteReadError),
    *(ResponseParserError, HTTPError),
)

Answer = dict[str, Any]


def split_url(url: str) -> tuple[str, str]:
    """The bucket, or an access point's ARN, and the prefix with its last slash."""
    place = url.partition("://")[2]
    name_parts = 2 if place.startswith("arn:") else 1
    parts = place.split("/", name_parts)
    prefix = "".join(parts[name_parts:]).strip("/")
    return "/".join(parts[:name_parts]), f"{prefix}/" if prefix else ""


def aws_state() -> tuple[object, ...]:
    """What a client may be used again under. A fork must not share its parent's connections."""
    return os.getpid(), frozenset(pair for pair in os.environ.items() if pair[0].startswith("AWS_"))


def open_client(options: Mapping[str, Any]) -> "Client":
    """One for each set of options and of AWS variables, so that its connections are used again."""
    if unknown := sorted(options.keys() - set(_OPTIONS)):
        raise ConfigurationError(
            f"A source on S3 has no option {unknown[0]} in its storage_options. "
            f"There are: {', '.join(_OPTIONS)}."
        )
    return _open(json.dumps(options, sort_keys=True), aws_state())


@lru_cache(maxsize=64)
def _open(options: str, _: object) -> "Client":
    return Client(json.loads(options))


class Client:
    """Every method raises only `S3Error`, and only after all tries that could help."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options = options
        self._for_all = dict(options.get("s3_additional_kwargs", {}))
        if options.get("requester_pays"):
            self._for_all["RequestPayer"] = "requester"
        self._connect()

    def call(self, operation: str, **arguments: object) -> Answer:
        return self._retrying(lambda: self._send(operation, arguments))

    def download(self, bucket: str, key: str, file: BinaryIO) -> Answer:
        """In one request: in several ranges, an object that is replaced could arrive half old."""

        def attempt() -> Answer:
            answer = self._send("GetObject", {"Bucket": bucket, "Key": key})
            file.seek(0)
            file.truncate()
            with closing(answer["Body"]) as body:
                copyfileobj(body, file, _PIECE_BYTES)
            return answer

        return self._retrying(attempt)

    def pages(self, bucket: str, prefix: str, **arguments: object) -> Iterator[Answer]:
        """Of a listing. An answer that does not say that it is the last never counts as that."""
        while True:
            page = self.call("ListObjectsV2", Bucket=bucket, Prefix=prefix, **arguments)
            token = page.get("NextContinuationToken")
            if page.get("IsTruncated", True) and not token:
                raise S3Error(502, "BrokenListing")
            yield page
            if not page.get("IsTruncated", True):
                return
            arguments["ContinuationToken"] = token

    def _send(self, operation: str, arguments: Mapping[str, object]) -> Answer:
        taken = self._s3.meta.service_model.operation_model(operation).input_shape.members
        for_all = {name: value for name, value in self._for_all.items() if name in taken}
        return dict(getattr(self._s3, xform_name(operation))(**for_all, **arguments))

    def _retrying(self, attempt: Callable[[], Answer]) -> Answer:
        if self._stamps != _stamps(self._files):
            with suppress(S3Error):  # The file may be half written.
                self._connect()
        tries = 0
        while True:
            try:
                with _translating():
                    return attempt()
            except S3Error as error:
                pause = FIRST_PAUSE_SECONDS * 2**tries * random.uniform(0.8, 1.2)
                tries += _TRIES_PER_SILENCE if error.is_silence else 1
                if not error.may_pass or tries > RETRIES:
                    raise
            time.sleep(pause)

    def _connect(self) -> None:
        """Again whenever AWS's files change, since botocore renews only the keys of a role."""
        session = botocore.session.Session(profile=self._options.get("profile"))
        with _translating():
            files = [session.get_config_variable(f"{n}_file") for n in ("config", "credentials")]
            stamps = _stamps(files)
            try:
                self._s3 = _create_client(session, self._options)
            except (TypeError, ValueError) as error:
                code = "BadEndpoint" if "endpoint" in str(error) else "BadOption"
                raise S3Error(code=code) from None
        self._files, self._stamps = files, stamps


def _create_client(session: Any, options: Mapping[str, Any]) -> Any:
    session.register_component("data_loader", _loader())
    session.unregister("before-call.s3", add_expect_header)  # It costs each write a round trip.
    session.register("before-call.s3.DeleteObjects", _add_md5)
    session.register("before-call.s3.HeadBucket", _follow_no_redirect)
    if region := os.environ.get("AWS_REGION"):  # botocore knows only AWS_DEFAULT_REGION.
        session.set_config_variable("region", region)
    arguments = dict(options.get("client_kwargs", {}))
    arguments |= {name: options[key] for key, name in _CLIENT_ARGUMENTS.items() if key in options}
    config = {
        "connect_timeout": SILENCE_SECONDS,
        "read_timeout": SILENCE_SECONDS,
        "max_pool_connections": _CONNECTIONS,
        # Many stores other than AWS's refuse the newer checksums. The signature covers the bytes.
        "request_checksum_calculation": "when_required",
        "response_checksum_validation": "when_required",
        **options.get("config_kwargs", {}),
        "retries": {"total_max_attempts": 1},
    }
    if options.get("anon"):
        config["signature_version"] = UNSIGNED
    elif "aws_access_key_id" not in arguments and not session.get_credentials():
        raise exceptions.NoCredentialsError
    return session.create_client("s3", config=Config(**config), **arguments)


_loader = cache(create_loader)
"""It holds the description of S3's interface, which is most of a new client's time and memory."""


def _add_md5(params: dict[str, Any], **_: object) -> None:
    """Older stores insist on it."""
    digest = md5(params["body"], usedforsecurity=False).digest()
    params["headers"]["Content-MD5"] = b64encode(digest).decode()


def _follow_no_redirect(context: dict[str, Any], **_: object) -> None:
    """botocore asks this for the region after a redirect, and would ask again without end."""
    context["s3_redirect"]["redirected"] = True


def _stamps(files: list[str]) -> list[object]:
    stamps: list[object] = []
    for file in files:
        with suppress(OSError):
            status = os.stat(os.path.expanduser(os.path.expandvars(file)))
            stamps.append((status.st_ino, status.st_size, status.st_mtime_ns))
    return stamps


@contextmanager
def _translating() -> Iterator[None]:
    """botocore's errors as `S3Error`."""
    try:
        yield
    except exceptions.ClientError as error:
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
        failure = S3Error(status, str(error.response.get("Error", {}).get("Code") or ""))
        if not failure.may_pass and re.match("AssumeRole|GetRoleCred", error.operation_name):
            failure = S3Error(code="RoleDenied")
        raise failure from None
    except _NO_ANSWER as error:
        if isinstance(error, exceptions.SSLError) and re.search("CERTIFICATE|No such", str(error)):
            raise S3Error(code="BadCertificate") from None
        raise S3Error(is_silence="TimeoutError" in repr(error)) from None
    except exceptions.BotoCoreError as error:
        raise S3Error(code=type(error).__name__) from None
