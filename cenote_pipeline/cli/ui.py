"""`ui`: Dagster's web server and its daemon."""

import os
import socket
import sys
from typing import TYPE_CHECKING

import click

from cenote_pipeline.cli.options import folder_argument, project_options
from cenote_pipeline.cli.terminal import say
from cenote_pipeline.errors import ConfigurationError

if TYPE_CHECKING:
    from cenote_pipeline.project.discovery import Project


@click.command()
@folder_argument
@project_options
@click.option("--host", default="127.0.0.1", show_default=True, help="The UI has no login.")
@click.option("--port", default=3000, show_default=True, type=click.IntRange(1, 65535))
def ui(project: "Project", host: str, port: int) -> None:
    """Start the Dagster UI, with the nightly schedule and the sensor. Ctrl-C stops it."""
    from cenote_pipeline.cli.launch import check_project
    from cenote_pipeline.defs.home import dagster_home, open_instance
    from cenote_pipeline.defs.names import Names
    from cenote_pipeline.defs.partitions import survey
    from cenote_pipeline.lake.storage import open_lake
    from cenote_pipeline.lake.store import organizations_in

    _check_port(host, port)
    if project.only or not organizations_in(project.lake):
        check_project(project, {})
    with open_instance(project.lake) as instance:
        survey(project, Names(), instance)
    environment = os.environ | {
        "DAGSTER_HOME": str(dagster_home(project.lake)),
        "CENOTE_LAKE": str(project.lake),
        "CENOTE_SOURCES": str(project.sources),
        "CENOTE_CONFIG": str(project.config or ""),
        "_CENOTE_FOLDER": project.folder or "",
        "_CENOTE_ORGANIZATION": project.only or "",
        "_CENOTE_WORKING_FOLDER": os.getcwd(),
    }
    if paths := os.environ.get("PYTHONPATH"):
        environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, paths.split(os.pathsep)))
    say(f"Starting Dagster at http://{host}:{port}")
    # The working folder may be full of strangers' files, so no module is imported from it.
    environment["PYTHONSAFEPATH"] = "1"
    location = ["-m", "cenote_pipeline.definitions", "-d", environment["DAGSTER_HOME"]]
    server = ["--host", host, "--port", str(port)]
    arguments = ["-W", "ignore:Function `dev_command`", "-m", "dagster", "dev", *location, *server]
    # Dagster lets a .env in the folder where it starts beat the environment, and so our flags.
    os.chdir(open_lake(project.lake).private_folder())
    os.execve(sys.executable, [sys.executable, *arguments], environment)


def _check_port(host: str, port: int) -> None:
    """`dagster dev` would exit with 0 where it cannot listen."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise ConfigurationError(
            f"The UI cannot listen on {host}:{port}: {error.strerror}. "
            "Stop what is running there, or name another --port or --host."
        ) from None
