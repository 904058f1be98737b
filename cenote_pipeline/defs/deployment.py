"""What one set of definitions works on, and how it behaves in its Dagster."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from cenote_pipeline.defs.names import Names
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.pipeline.run import Observer
from cenote_pipeline.project.discovery import Project
from cenote_pipeline.reporting.dashboard import ReportLink
from cenote_pipeline.reporting.troubles import Trouble


@dataclass(frozen=True)
class Deployment:
    project: Project
    names: Names = field(default_factory=Names)
    observer: Observer = field(default_factory=Observer)
    report_url: str | None = None
    """Where `ui` serves the report."""
    retries: bool = True
    """The command has none: whoever started it sees the outage at once."""
    troubles: dict[str, list[Trouble]] | None = None
    """Where the command keeps each organization's, or a run of N would read N times N records."""
    pool: str | None = None
    op_tags: Mapping[str, Any] | None = None
    followers: tuple[str, ...] = ()
    """The assets after `chunks`."""

    @property
    def report(self) -> ReportLink:
        return ReportLink(str(self.project.lake), self.report_url)

    def store(self, organization: str) -> OrganizationStore:
        return OrganizationStore(self.project.lake, organization)
