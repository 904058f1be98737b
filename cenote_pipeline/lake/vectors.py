"""The vectors that have been paid for, in packs by model, and the share of them that is served.

A vector stays for as long as a kept version has its text. No pack mixes live texts with others, so
the public table is simply the packs of live ones.
"""

from typing import Any

import msgspec
import polars as pl
from msgspec.structs import replace

from cenote_pipeline.embedding.model import Matrix, Model, identify
from cenote_pipeline.errors import DamageError
from cenote_pipeline.lake.checksums import sealed_json
from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.parquet import to_parquet
from cenote_pipeline.lake.rows_by_text import PACK_BYTES, SMALL_PACKS, RowsByText, pack_names
from cenote_pipeline.lake.store import OrganizationStore

SERVED = "vectors/served.json"


class Served(msgspec.Struct, frozen=True):
    """The one model whose vectors the table, the search and the stores have."""

    model: Model | None = None
    version: int = 0
    packs: list[str] = []
    missing: int = 0
    """How many texts of that version have no vector."""
    refused: list[str] = []
    """The hashes of those that the model would not take."""


def wanted_model(live: Manifest | None) -> tuple[str, str] | None:
    """Its name and its URL."""
    settings: dict[str, Any] = live.settings if live and not live.purged else {}
    name = settings.get("embedding_model")
    return (name, settings["embedding_url"]) if name else None


def read_served(store: OrganizationStore) -> Served:
    """If the record is lost, the next embedding writes it again, at no cost."""
    data = store.storage.read_sealed(SERVED)
    return msgspec.json.decode(data, type=Served) if data else Served()


def model_in(store: OrganizationStore, name: str, url: str) -> Model:
    """An endpoint that has moved keeps its key, once it has shown that it has the same model."""
    served = read_served(store).model
    return (
        served
        if url and served and (served.name, served.url) == (name, url)
        else identify(name, url)
    )


def packs_of(store: OrganizationStore, model: Model) -> RowsByText:
    return RowsByText(store, "vectors", model.key, "content_hash")


def texts_without_vector(store: OrganizationStore, version: Manifest, model: Model) -> pl.DataFrame:
    """Their `content_hash` and `token_count`."""
    texts = store.scan(version, "chunks").select("content_hash", "token_count")
    held = packs_of(store, model).index.lazy()
    return texts.unique("content_hash").join(held, "content_hash", "anti").collect()


def add_vectors(store: OrganizationStore, model: Model, hashes: pl.Series, vectors: Matrix) -> None:
    """Needs the lock."""
    rows = pl.DataFrame({"content_hash": hashes, "vector": vectors}).select(
        organization_id=pl.lit(store.organization),
        model=pl.lit(model.name),
        content_hash="content_hash",
        vector=pl.col("vector").arr.to_list(),
    )
    packs_of(store, model).add_pack(to_parquet(rows, read_whole=True), hashes)


def serve(store: OrganizationStore, live: Manifest | None, served: Served | None = None) -> None:
    """Bring the public table in line with the live version, or to another model. Needs the lock."""
    if not live or not (served or store.storage.names("vectors", "")):
        return  # An organization that never had a vector gets no table.
    before = read_served(store)
    wanted = (served or before) if wanted_model(live) else Served()

    def publish() -> None:
        is_current = wanted is before and before.version == live.version
        if (now := before if is_current else _settled(store, live, wanted)) != before:
            store.storage.commit(SERVED, sealed_json(now))
        store.storage.publish({"vectors": now.packs or None})

    try:
        publish()
    except (DamageError, FileNotFoundError):
        drop_damaged(store)
        wanted = replace(wanted)
        publish()


def drop_unneeded_vectors(store: OrganizationStore, live: Manifest) -> None:
    """Erase those whose text is in no kept version. None of them is in a pack that is served."""
    if not (models := {name.split("/")[1] for name in pack_names(store.storage, "vectors")}):
        return
    if live.erasing:
        texts = [store.scan(store.manifest(version), "chunks") for version in store.versions()]
    else:  # This is quicker, but still names what has been purged.
        later = live.parts["changes"][store.versions()[0] :]
        texts = [store.scan(live, "chunks"), store.scan_parts(later, "changes")]
    kept = pl.concat(rows.select("content_hash") for rows in texts).unique()
    is_kept = pl.col("content_hash").is_in(kept.collect(engine="streaming").to_series().implode())
    for packs in (RowsByText(store, "vectors", key, "content_hash") for key in models):
        try:
            packs.keep_only(is_kept, merges=False)
        except DamageError:
            drop_damaged(store)
            packs.keep_only(is_kept, merges=False)


def drop_damaged(store: OrganizationStore) -> None:
    """Their texts are then embedded again. Damage here must not hold up a revocation."""
    names = pack_names(store.storage, "vectors")
    store.storage.collect([name for name in names if not store.storage.is_sound(name)])


def _settled(store: OrganizationStore, live: Manifest, served: Served) -> Served:
    if not served.model:
        return Served()
    texts = store.scan(live, "chunks").select("content_hash").unique().collect().to_series()
    packs, rows = _set_apart(store, served.model, texts)
    refused = texts.filter(texts.is_in(served.refused)).sort().to_list()
    return Served(served.model, live.version, packs, texts.len() - rows, refused)


def _set_apart(store: OrganizationStore, model: Model, texts: pl.Series) -> tuple[list[str], int]:
    """Rewrite mixed and small packs; give the names of those with live texts, and their rows."""
    packs, is_live = packs_of(store, model), pl.col("content_hash").is_in(texts.implode())

    def shares() -> pl.DataFrame:
        rows = packs.scan().select("pack", "content_hash", "model").collect()
        # An interrupted rewrite leaves a vector in two packs.
        is_tidy = pl.col("content_hash").is_last_distinct() & (pl.col("model") == model.name)
        return (
            rows.with_columns(is_live=is_live, is_tidy=is_tidy)
            .group_by("pack", maintain_order=True)
            .agg(pl.len(), live=pl.sum("is_live"), is_tidy=pl.col("is_tidy").all())
        )

    found = shares()
    is_mixed = pl.col("live").is_between(1, pl.col("len") - 1) | ~pl.col("is_tidy")
    redone = set(found.filter(is_mixed)["pack"])
    small = {name for name in found["pack"] if store.storage.size(name) < PACK_BYTES / 4}
    redone |= small if len(small) > SMALL_PACKS else set()
    renamed = pl.lit(model.name).alias("model")
    if redone:
        packs.rewrite(sorted(redone), [is_live, ~is_live], renamed)
        found = shares()
    return found.filter(pl.col("live") > 0)["pack"].to_list(), int(found["live"].sum())
