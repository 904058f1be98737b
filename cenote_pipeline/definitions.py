"""The code location that `cenote-pipeline ui` and `workspace.yaml` load."""

import os

import dagster as dg

from cenote_pipeline.defs import assemble
from cenote_pipeline.defs.deployment import Deployment
from cenote_pipeline.defs.home import working_folder
from cenote_pipeline.project.discovery import Project

with working_folder():
    # `ui` hands over its folder arguments in these two.
    _project = Project.locate(
        folder=os.environ.get("_CENOTE_FOLDER") or None,
        only=os.environ.get("_CENOTE_ORGANIZATION") or None,
    )

_deployment = Deployment(_project, report_url=os.environ.get("_CENOTE_REPORT_URL"))

# The pipeline has its own workers; a process for each step would only add seconds.
defs = dg.Definitions.merge(assemble(_deployment), dg.Definitions(executor=dg.in_process_executor))
