"""`Lake`: the library's way into a lake."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any

import polars as pl

from cenote_pipeline.document.model import Document
from cenote_pipeline.errors import ConfigurationError
from cenote_pipeline.lake import consumers
from cenote_pipeline.lake.pending import PendingChanges
from cenote_pipeline.lake.queries import Filters, retrying
from cenote_pipeline.lake.schemas import SCHEMAS, frame_of
from cenote_pipeline.lake.storage import open_lake
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.pipeline.followers import VECTORS, catch_up, is_embedding
from cenote_pipeline.pipeline.revisions.kept_texts import open_revision
from cenote_pipeline.pipeline.revisions.purge import PurgeResult, purge_document_version
from cenote_pipeline.pipeline.revisions.storing import by_path, store_documents
from cenote_pipeline.project.discovery import PathLike, Project
from cenote_pipeline.project.labels import clean_groups, clean_label
from cenote_pipeline.reporting.passages import PASSAGE_TOKENS, Passage, passage_around
from cenote_pipeline.search.hits import search


class Lake:
    """The chunks in a lake. Every call names its organization, and sees no other.

    Reads never wait, and see one whole version; an organization without one reads as empty.
    `store` and `delete` wait for any run of that organization, and publish a version.
    """

    def __init__(self, path: PathLike | None = None, *, config: PathLike | None = None) -> None:
        """The lake and `cenote.yaml` default to those of the command line."""
        self._project = Project.locate(path, config=config)

    def __repr__(self) -> str:
        return f"Lake({str(self._project.lake)!r})"

    def query(
        self,
        organization: str,
        *,
        document_id: str | None = None,
        source_path: str | None = None,
        document_version_id: str | None = None,
        version: int | None = None,
        language: str | None = None,
        department: str | None = None,
        category: str | None = None,
        groups: Iterable[str] | None = None,
        columns: Sequence[str] | None = None,
    ) -> pl.DataFrame:
        """The chunks that pass every filter given, by `source_path` and `chunk_number`.

        `version` is the lake's: by default the live one, or the last that has
        `document_version_id`. `groups` are the reader's. A reader in no group, `groups=[]`,
        gets only what is open to the whole organization; None does not filter by access.
        """
        store, names = self._store(organization), _columns(columns)
        filters = _filters(
            document_id=document_id,
            source_path=source_path,
            document_version_id=document_version_id,
            version=version,
            language=language,
            department=department,
            category=category,
            groups=groups,
        )

        def read() -> pl.DataFrame:
            live = store.live()
            rows = filters.scan(store, filters.version_in(store, live), live)
            return rows.sort("source_path", "chunk_number").select(names).collect()

        return retrying(read)

    def search(
        self,
        organization: str,
        question: str,
        *,
        groups: Iterable[str],
        limit: int = 5,
        columns: Sequence[str] | None = None,
        **filters: Any,
    ) -> pl.DataFrame:
        """The chunks that best answer the question, with a `score`, best first.

        `groups` are the reader's, and `[]` gives what is open to all. The other filters are those
        of `query`. The first call makes an index, which later ones bring up to date.
        """
        if groups is None:
            raise ConfigurationError(
                "groups is None. Give the reader's groups, or [] for a reader who is in none."
            )
        names = _columns(columns)
        for name in sorted(filters.keys() - (known := {field.name for field in fields(Filters)})):
            raise ConfigurationError(
                f"There is no filter {name}. Use any of: {', '.join(sorted(known))}."
            )
        found = search(self._store(organization), question, limit, _filters(groups, **filters))
        return found.select(*names, "score")

    def count(self, organization: str, **filters: Any) -> int:
        """How many rows `query` gives with these filters. No text is read."""
        return self.query(organization, **filters, columns=["chunk_number"]).height

    def passage(
        self,
        organization: str,
        id: str,
        *,
        tokens: int = PASSAGE_TOKENS,
        groups: Iterable[str] | None = None,
    ) -> Passage:
        """The text around a live chunk, up to `tokens` long. `groups` are as in `query`.

        Raises `ConfigurationError` if there is no such chunk that they may read.
        """
        store, readers = self._store(organization), None if groups is None else clean_groups(groups)
        return retrying(lambda: passage_around(store, id, tokens, readers))

    def store(
        self,
        organization: str,
        documents: Document | Iterable[Document],
        *,
        acl: Iterable[str],
        department: str | None = None,
        category: str | None = None,
        url: str | None = None,
    ) -> pl.DataFrame:
        """Chunk, check and publish documents that have no file; give their `documents` rows.

        A document's `id` is its `source_path`, and it replaces what was stored there before.
        `acl` has no default, so that nothing is opened by oversight: `[]` means everyone.
        All go into one version, or none does.
        """
        store = OrganizationStore(self._project.lake, organization)
        wanted = by_path([documents] if isinstance(documents, Document) else documents)
        if not wanted:
            return frame_of([], "documents")
        given = {"department": department, "category": category, "url": url}
        labels = {key: clean_label(value) or None for key, value in given.items() if value}
        with open_revision(self._project, store.organization) as run:
            stored = store_documents(run, wanted, labels | {"acl": clean_groups(acl)})
        # A run that is embedding goes on to these texts.
        catch_up(store, skipped=[VECTORS] if is_embedding(store) else []).raise_first()
        return stored

    def delete(self, organization: str, document_version_id: str) -> PurgeResult:
        """Delete a document version's chunks and erase its text everywhere, as `purge` does.

        The result has the new `version`, the paths that are `returning` because their files are
        still there, which runs hold back, and live `copies` of the text.
        """
        store = self._store(organization)
        if not store.versions():
            raise ConfigurationError(f"{store.lake} has no organization {organization}.")
        with open_revision(self._project, store.organization) as run:
            done = purge_document_version(run, document_version_id)
        catch_up(store, skipped=[VECTORS]).raise_first()
        return done

    def changes(self, organization: str, consumer: str) -> PendingChanges:
        """The net change since the consumer's last `acknowledge`; everything for a new one."""
        return consumers.offer(self._store(organization), consumer)

    def acknowledge(self, organization: str, consumer: str, version: int) -> None:
        """Call it with the `version` of `changes`, once all its rows are safely applied."""
        consumers.acknowledge(self._store(organization), consumer, version)

    def reset_consumer(self, organization: str, consumer: str) -> None:
        """Have the consumer get every chunk again, as one that needs embedding."""
        consumers.reset(self._store(organization), consumer)

    def forget_consumer(self, organization: str, consumer: str) -> None:
        """Drop a consumer that is no longer used."""
        consumers.forget(self._store(organization), consumer)

    def _store(self, organization: str) -> OrganizationStore:
        if not open_lake(self._project.lake).exists():
            raise ConfigurationError(
                f"There is no lake at {self._project.lake}. Name another, or make one with "
                "`cenote-pipeline run` or `store`."
            )
        return OrganizationStore(self._project.lake, organization)


def _filters(groups: Iterable[str] | None, **others: Any) -> Filters:
    others |= {
        key: clean_label(others[key]) for key in ("department", "category") if others.get(key)
    }
    return Filters(groups=None if groups is None else clean_groups(groups), **others)


def _columns(columns: Sequence[str] | None) -> list[str]:
    known = SCHEMAS["chunks"].names()
    names = [columns] if isinstance(columns, str) else list(columns or known)
    if unknown := [name for name in names if name not in known]:
        raise ConfigurationError(
            f"chunks has no column {unknown[0]!r}. Use any of: {', '.join(known)}."
        )
    return list(dict.fromkeys(names))
