"""Opening the database. No message from here holds its password or a document's text."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from urllib.parse import quote

import sqlalchemy as sa

from cenote_pipeline.errors import (
    CenoteError,
    ConfigurationError,
    Remedy,
    ServiceOutageError,
    missing_extra,
)

_EXAMPLES = "such as postgresql://user:password@host/database or sqlite:///chunks.db"
_POSTGRES_DEFAULTS = {"connect_timeout": "20", "client_encoding": "utf8"}


@contextmanager
def connect(text: str, organization: str) -> Iterator[sa.Engine]:
    """An engine whose errors come out as `CenoteError`."""
    url = _parse(text)
    engine = _create_engine(url)
    try:
        yield engine
    except sa.exc.SQLAlchemyError as error:
        place = sa.URL.create(url.drivername, None, None, url.host, url.port, url.database)
        # The drivers' class for a refused or lost connection, a deadlock or a locked file.
        may_pass = isinstance(error, sa.exc.OperationalError)
        raise (ServiceOutageError if may_pass else CenoteError)(
            f"The SQL sync of {organization} to {place} failed: {_cause(error, url)}. The lake is "
            "up to date.",
            Remedy.SYNC,
        ) from None
    finally:
        engine.dispose()


def _parse(text: str) -> sa.URL:
    # The rest of such a password would be taken for the host, which errors name.
    if re.search(r"://[^:/]*:[^@]*@.*@", text):
        raise ConfigurationError("The SQL URL has an @ too many. In a password, write it as %40.")
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise ConfigurationError(f"The SQL URL cannot be read. Write one {_EXAMPLES}.") from None
    if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        return url.set(drivername="postgresql+psycopg", query=_POSTGRES_DEFAULTS | dict(url.query))
    return url


def _create_engine(url: sa.URL) -> sa.Engine:
    to_json = partial(json.dumps, ensure_ascii=False)
    # A pooler such as PgBouncer gives each transaction another session, without the statements
    # that were prepared in the last.
    options = {"prepare_threshold": None} if url.drivername == "postgresql+psycopg" else {}
    try:
        engine = sa.create_engine(
            url, connect_args=options, hide_parameters=True, json_serializer=to_json
        )
    except ImportError as error:
        if url.drivername == "postgresql+psycopg":
            raise missing_extra("sql", "PostgreSQL") from None
        raise ConfigurationError(f"{url.drivername} needs the package {error.name}.") from None
    except (sa.exc.ArgumentError, ValueError, TypeError):
        message = f"SQLAlchemy cannot use this {url.drivername} URL. Write one {_EXAMPLES}."
        raise ConfigurationError(message) from None
    if engine.dialect.name == "sqlite":
        sa.event.listen(engine, "connect", _prepare_sqlite)
    return engine


def _prepare_sqlite(connection: Any, _: object) -> None:
    """By default SQLite ignores foreign keys, and leaves a deleted text in its file."""
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")


def _cause(error: sa.exc.SQLAlchemyError, url: sa.URL) -> str:
    """Only the first line: PostgreSQL goes on to quote the row."""
    cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
    secrets = [url.password, *url.normalized_query.get("password", ())]
    for secret in filter(None, secrets):
        cause = cause.replace(secret, "***").replace(quote(secret, safe=""), "***")
    return cause.rstrip(".")
