"""`build_definitions` as a Dagster Component, for projects that `dg` manages."""

import os
from dataclasses import asdict, dataclass
from typing import Any

import dagster as dg

from cenote_pipeline.defs import NIGHTLY, build_definitions
from cenote_pipeline.project.discovery import CONFIG

_FIRST_ATTRIBUTES = {"sources": "data/raw", "lake": "data/lake"}


class _Scaffolder(dg.Scaffolder[Any]):
    def scaffold(self, request: dg.ScaffoldRequest[Any]) -> None:
        dg.scaffold_component(request, _FIRST_ATTRIBUTES)


@dg.scaffold_with(_Scaffolder)
@dataclass(kw_only=True)
class CenoteComponent(dg.Component, dg.Resolvable):
    """Turns folders of documents into checked, versioned Parquet tables of chunks.

    The attributes are the arguments of `build_definitions`. A relative path starts at the
    project's root.
    """

    config: str | None = None
    lake: str | None = None
    sources: str | None = None
    key_prefix: str | list[str] = ""
    cron: str | None = NIGHTLY
    timezone: str = "UTC"
    sensor: bool = True
    pool: str | None = None
    tags: dict[str, Any] | None = None
    op_tags: dict[str, Any] | None = None

    def build_defs(self, context: dg.ComponentLoadContext) -> dg.Definitions:
        arguments = asdict(self)
        # Dagster may start in any folder, and the project's restrictions must not depend on that.
        if not os.environ.get("CENOTE_CONFIG") and (context.project_root / CONFIG).exists():
            arguments["config"] = self.config or CONFIG
        for name in ("config", "lake", "sources"):
            if (path := arguments[name]) and "://" not in path and not path.startswith("~"):
                arguments[name] = context.project_root / path
        return build_definitions(**arguments)
