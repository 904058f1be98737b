"""The code location that `cenote-pipeline ui` and `workspace.yaml` load."""

import os

import dagster as dg

from cenote_pipeline.defs import assemble
from cenote_pipeline.project.discovery import Project

# `ui` hands over its folder arguments in these two.
_project = Project.locate(
    folder=os.environ.get("_CENOTE_FOLDER") or None,
    only=os.environ.get("_CENOTE_ORGANIZATION") or None,
)

# The pipeline has its own workers; a process for each step would only add seconds.
defs = dg.Definitions.merge(assemble(_project), dg.Definitions(executor=dg.in_process_executor))
