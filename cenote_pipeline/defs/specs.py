"""What each asset and check is, and what the Launchpad offers."""

import warnings
from collections.abc import Iterable
from itertools import pairwise

import dagster as dg

from cenote_pipeline.defs.deployment import Deployment
from cenote_pipeline.defs.names import Names
from cenote_pipeline.lake.schemas import PRIVATE, TABLES, Columns
from cenote_pipeline.pipeline.checks import CHECKS


def _only(columns: Columns, names: Iterable[str]) -> Columns:
    return {name: columns[name] for name in names}


_ENTRY = PRIVATE["catalogue"]
_PATH = ("document_id", "source_path")
ASSETS: dict[str, tuple[str, Columns]] = {
    "source_files": (
        "The files in the organization's sources, each with what its sidecars and the rules say.",
        _only(_ENTRY, (*_PATH, "acl", "department", "category", "url", "metadata")),
    ),
    "extracted_documents": (
        "The cleaned text and the structure of each file. Only new bytes are read.",
        _only(_ENTRY, (*_PATH, "file_hash", "error_code", "title", "pages", "characters")),
    ),
    "typed_documents": (
        "Each document's type, status and readers. A failed one keeps its last good text.",
        _only(_ENTRY, (*_PATH, "content_type", "type_confidence", "language", "status", "stale")),
    ),
    "candidate_chunks": (
        "Chunks before duplicates go. Only new texts are cut, unless a setting has changed.",
        PRIVATE["candidates"],
    ),
    "validated_chunks": (
        "The next version, written beside the live one and checked. Nothing is published yet.",
        TABLES["chunks"],
    ),
    "chunks": (
        "The live table, ready to embed. It changes only when every blocking check passes.",
        TABLES["chunks"],
    ),
    "chunk_statistics": (
        "Sizes, failures and the quality of the live chunks, and the last runs.",
        TABLES["statistics"],
    ),
}


def asset_specs(deployment: Deployment) -> list[dg.AssetSpec]:
    names, url = deployment.names, deployment.report_url
    # A description is at the top of an asset's page, and its metadata below all the columns.
    link = f"\n\n[Open the report]({url}/): the chunks, and what needs a look." if url else ""
    return [
        dg.AssetSpec(
            names.key(asset),
            deps=[names.key(before)] if before else [],
            description=ASSETS[asset][0] + link,
            metadata={"dagster/column_schema": column_schema(ASSETS[asset][1])},
            group_name=names.of("pipeline"),
            kinds={"parquet"} if asset in ("chunks", "chunk_statistics") else {"python"},
            partitions_def=names.partitions,
            skippable=True,
        )
        for before, asset in pairwise(["", *ASSETS])
    ]


def column_schema(columns: Columns) -> dg.TableSchema:
    return dg.TableSchema(
        [
            dg.TableColumn(name, str(dtype).split("(time_unit")[0], meaning)
            for name, (dtype, meaning) in columns.items()
        ]
    )


def check_specs(names: Names) -> list[dg.AssetCheckSpec]:
    """Per partition, or the last organization's result would hide the others'."""
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return [
            dg.AssetCheckSpec(
                name,
                asset=names.key("validated_chunks"),
                description=check.meaning,
                blocking=check.blocking,
                partitions_def=names.partitions,
            )
            for name, check in CHECKS.items()
        ]
