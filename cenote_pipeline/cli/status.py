"""`status`: the last run, and where the documents are."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from cenote_pipeline.cli.options import (
    folder_argument,
    json_option,
    lake_organizations,
    project_options,
)
from cenote_pipeline.cli.terminal import count, show, show_json, show_table

if TYPE_CHECKING:
    from cenote_pipeline.project.discovery import Project

_FAILURES_SHOWN = 20


@click.command()
@folder_argument
@project_options
@json_option
def status(project: "Project", as_json: bool) -> None:
    """Show each organization's last run, and its documents by stage.

    It works during a run. FOLDER is needed only until a run of it has published.
    """
    from cenote_pipeline.lake.queries import retrying
    from cenote_pipeline.reporting.status import DOCUMENT_STAGES, describe_status

    states = [retrying(partial(describe_status, project, name)) for name in _organizations(project)]
    if as_json:
        show_json(states)
        return
    rows = ([state["organization"], *state["documents_by_stage"].values()] for state in states)
    show_table(["organization", *DOCUMENT_STAGES], rows)
    for state in states:
        show(f"\n{state['organization']}: {_headline(state)}")
        for line in _remarks(state):
            show(f"  {line}")


def _organizations(project: "Project") -> list[str]:
    """Those in the lake, and those whose folders wait for a first run into it."""
    from cenote_pipeline.lake.store import organizations_in

    if project.folder:
        return project.names()
    known, waiting = organizations_in(project.lake), project.names()
    is_their_lake = set(known) & set(waiting) or project.lake == project.locate().lake
    if waiting and is_their_lake and not project.only:
        return sorted({*known, *waiting})
    if project.only in project.locate(sources=project.sources, config=project.config).names():
        return waiting
    return lake_organizations(project)


def _headline(state: dict[str, Any]) -> str:
    live = f"version {state['version']} is live." if state["version"] else "nothing is live yet."
    if not (run := state["last_run"]):
        return f"{live} No run has ended."
    took = f"{run['duration_ms'] / 1000:.1f} s"
    return f"{live} Last run: {run['outcome']}, {run['started_at']:%Y-%m-%d %H:%M} UTC, {took}."


def _remarks(state: dict[str, Any]) -> list[str]:
    from cenote_pipeline.lake.manifest import PAUSES
    from cenote_pipeline.pipeline.access.remarks import warning_lines

    lines = [state["last_run"] and state["last_run"]["message"]]
    if state["error"]:
        lines.append(f"Only what the lake holds is counted. {state['error']}")
    lines += [
        f"Not revoked until a run is published: {revocation}"
        for revocation in state["revocations_waiting"]
        if revocation not in (lines[0] or "")
    ]
    lines += warning_lines(state["held"], state["warnings"])
    if state["paused"]:
        lines.append(f"The schedule and the sensor skip it. {PAUSES[state['paused']]}")
    if gone := state["documents_gone"]:
        lines.append(
            f"Gone from the source, but live until the next run: {count(gone, 'document')}."
        )
    for consumer, version in state["consumers"].items():
        if version != state["version"]:
            seen = f"version {version}" if version else "nothing"
            lines.append(f"The consumer {consumer} has acknowledged {seen}.")
    for file in state["failed"][:_FAILURES_SHOWN]:
        kept = " Its last good text stays live." if file["stale"] else ""
        message = file["error_message"].removesuffix(f" {file['remedy']}")
        lines.append(f"Failed: {message} {file['remedy']}{kept}")
    if more := len(state["failed"][_FAILURES_SHOWN:]):
        lines.append(f"{more:,} more have failed; --json lists all.")
    return [line for line in lines if line]
