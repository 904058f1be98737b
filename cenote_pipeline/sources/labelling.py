"""A file's label columns: its sidecars' values, beaten by the rules of `cenote.yaml`."""

from typing import Any
from urllib.parse import quote

from cenote_pipeline.lake.rows import to_json
from cenote_pipeline.project.labels import merge_labels
from cenote_pipeline.project.model import Labels, Organization, Source
from cenote_pipeline.sources.patterns import Patterns

LABEL_COLUMNS = [
    *("acl", "acl_origin", "sidecar_acl", "department", "category", "metadata"),
    *("url", "given_title", "cites_pages", "preference"),
]


class Labelling:
    def __init__(self, organization: Organization, source: Source) -> None:
        self._template = source.url
        self._rules = [
            (Patterns(rule.match, organization, source), rule.labels) for rule in organization.rules
        ]
        self._preferred = [
            Patterns([pattern], organization, source) for pattern in organization.prefer
        ]
        self._last: tuple[Labels | None, dict[str, Any]] = None, {}

    def columns(self, path: str, labels: Labels) -> dict[str, Any]:
        """`path` is inside the source. Files that are labelled alike may share the result."""
        if labels is not self._last[0] or self._rules or self._template or self._preferred:
            self._last = labels, self._columns(path, labels)
        return self._last[1]

    def _columns(self, path: str, labels: Labels) -> dict[str, Any]:
        sidecar_acl = labels.get("acl", [])
        for patterns, given in self._rules:  # A later rule beats an earlier one.
            if patterns.match(path):
                labels = merge_labels(labels, given)
        url = labels.get("url")
        cites_pages = False
        if self._template and not url:
            url = self._template.format(path=quote(path), name=quote(path.rpartition("/")[2]))
            cites_pages = "#" not in url
        ranks = (rank for rank, patterns in enumerate(self._preferred) if patterns.match(path))
        return {
            "acl": labels.get("acl", []),
            "acl_origin": labels.get("acl_origin"),
            "sidecar_acl": sidecar_acl,
            "department": labels.get("department"),
            "category": labels.get("category"),
            "metadata": to_json(labels["metadata"]) if labels.get("metadata") else "{}",
            "url": url,
            "given_title": labels.get("title"),
            "cites_pages": cites_pages,
            "preference": next(ranks, len(self._preferred)),
        }
