"""`sync`: mirror the live version into a SQL database."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from cenote_pipeline.cli.options import json_option, lake_stores, project_options
from cenote_pipeline.cli.terminal import count, exit_code, say, show, show_json
from cenote_pipeline.errors import CenoteError, ConfigurationError

if TYPE_CHECKING:
    from cenote_pipeline.lake.sql import Synced
    from cenote_pipeline.project.discovery import Project


@click.command()
@click.argument("url", required=False)
@project_options
@json_option
def sync(project: "Project", url: str | None, as_json: bool) -> int:
    """Mirror the live version into the database at URL, writing only the difference.

    URL is SQLAlchemy's, such as postgresql://user@host/database or sqlite:///chunks.db.
    It defaults to $CENOTE_SQL_URL, which keeps a password out of the shell's history.
    An organization that the database has from another lake is replaced.
    """
    from cenote_pipeline.lake.sql import URL_VARIABLE, Synced, configured_url, mirror

    if not (url := url or configured_url()):
        raise ConfigurationError(f"Name a database: give its URL, or set {URL_VARIABLE}.")
    results, code = [], 0
    for store in lake_stores(project):
        name, synced, problem = store.organization, Synced(None), None
        try:
            synced = mirror.sync(store, url, take_over=True)
        except ConfigurationError:
            raise
        except CenoteError as error:  # One organization's rows do not hold up the others'.
            code, problem = exit_code(error), str(error)
            say(f"Error: {error}")
        results.append({"organization": name, **asdict(synced), "error": problem})
        if not as_json and not problem:
            show(describe_sync(name, synced))
    if as_json:
        show_json(results)
    return code


def describe_sync(name: str, synced: "Synced") -> str:
    if synced.version is None:
        return f"{name}: there is no version to mirror yet."
    added = count(synced.chunks_added, "chunk")
    return (
        f"{name}: the database has version {synced.version}; {added} added, "
        f"{synced.chunks_updated:,} updated, {synced.chunks_deleted:,} deleted."
        + (" Its rows were another lake's; it now follows this one." if synced.taken_over else "")
    )
