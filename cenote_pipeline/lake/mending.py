"""What a rebuild does about damaged files, before it reads the sources and after its commit."""

from collections.abc import Callable

from msgspec.structs import replace

from cenote_pipeline.lake import consumers
from cenote_pipeline.lake.manifest import Manifest
from cenote_pipeline.lake.remaking import remade_changes, with_stand_ins
from cenote_pipeline.lake.storage.interface import RUNS
from cenote_pipeline.lake.store import OrganizationStore
from cenote_pipeline.lake.verification import (
    damaged_among,
    lacking_texts,
    part_names,
    readable_manifests,
)

Notice = Callable[[str], object]
_LOSSES = {
    RUNS: "The history of runs starts anew.",
    "consumers.json": "Each consumer gets every chunk again, and every deletion.",
}


def mend(store: OrganizationStore, damaged: list[str], notice: Notice) -> None:
    """Mend or remove these files, under the lock. A damaged live version gets a `stand_in`."""
    live = store.live()
    for name in damaged:
        loss = _LOSSES.get(name, "It is made again.")
        notice(f"{store.storage.locate(name)} is damaged or incomplete. {loss}")
    if "consumers.json" in damaged:
        consumers.start_over(store)
    store.storage.collect(
        name for name in damaged if name == RUNS or name.startswith(("texts/", "candidates/", "/"))
    )
    if live is None:
        return
    parts = {name.removeprefix("parts/") for name in damaged}
    live = _commit_anew(store, live, parts)
    drop_damaged_versions(store, notice, with_texts=False)
    if part_names(live) & set(damaged):
        store.stand_in = with_stand_ins(store, live, parts)


def drop_damaged_versions(
    store: OrganizationStore, notice: Notice, with_texts: bool = True
) -> None:
    """Only the live version can be made from the sources, so a damaged older one has to go."""
    older = store.versions()[:-1]
    manifests = [manifest for manifest in readable_manifests(store) if manifest.version in older]
    damaged = set(damaged_among(store, {name for m in manifests for name in part_names(m)}))
    whole = [manifest for manifest in manifests if not part_names(manifest) & damaged]
    lacking = lacking_texts(store, whole) if with_texts else []
    lost = sorted({*older} - {manifest.version for manifest in whole} | {*lacking})
    store.drop(lost)
    for version in lost:
        notice(
            f"Version {version} of {store.organization} was damaged, and is no longer kept. "
            "Only a back-up has it."
        )


def _commit_anew(store: OrganizationStore, live: Manifest, damaged: set[str]) -> Manifest:
    """Write each manifest and its copy again, with a whole `changes` table; give the live one."""
    manifests = readable_manifests(store)
    without_updates = {manifest.version for manifest in manifests if not manifest.changes.updated}
    remade = remade_changes(store, live, damaged, without_updates)
    lost = [version for version, part in enumerate(live.parts["changes"], 1) if part in remade]
    # Between two lost parts, it is not known which of them made a change.
    if lost and any(lost[0] <= held < lost[-1] for held in consumers.acknowledged(store).values()):
        consumers.start_over(store)
    for manifest in manifests:
        changes = [remade.get(part, part) for part in manifest.parts["changes"]]
        store.commit(live := replace(manifest, parts=manifest.parts | {"changes": changes}))
    return live
