"""The names that the definitions have in Dagster. A prefix keeps two sets of them apart."""

import re
from dataclasses import dataclass

import dagster as dg

TRIGGER = "cenote/trigger"
"""The tag of a run that the schedule or the sensor started."""
COMMAND = "cenote/command"
"""The tag of a run that `cenote-pipeline run` started. Its value is the lake's id."""
ORGANIZATION = "cenote/organization"
"""The tag that says which organization a run without a partition is at."""
OUTAGE = "cenote/outage"
"""The tag of a run that found a source or the lake out of reach."""
UNFINISHED = "cenote/unfinished"
"""The tag of a run that stopped embedding to let a queued one start."""


@dataclass(frozen=True)
class Names:
    prefix: tuple[str, ...] = ()

    def of(self, thing: str) -> str:
        return re.sub(r"\W", "_", "_".join([*(self.prefix or ["cenote"]), thing]), flags=re.ASCII)

    def key(self, asset: str) -> dg.AssetKey:
        return dg.AssetKey([*self.prefix, asset])

    @property
    def partitions(self) -> dg.DynamicPartitionsDefinition:
        return dg.DynamicPartitionsDefinition(name=self.of("organizations"))
