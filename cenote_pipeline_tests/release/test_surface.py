"""The first promise: whatever a release made public stays.

After adding to the surface, run `python -m cenote_pipeline_tests.release.test_surface`. It only
ever adds lines.
"""

import dataclasses
import enum
import inspect
from pathlib import Path

import click

import cenote_pipeline
from cenote_pipeline.cli import command
from cenote_pipeline.lake.pending import Pending
from cenote_pipeline.lake.schemas import SCHEMAS, TABLES
from cenote_pipeline.lake.sql.tables import METADATA
from cenote_pipeline.model import Page, Removal
from cenote_pipeline.pipeline.revision import Purge
from cenote_pipeline.settings import SETTINGS

SNAPSHOT = Path(__file__).with_name("surface.txt")


def parameters(name, function):
    """A line for each, so that a new optional one changes no other. A new required one does."""
    given = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    required = [p.name for p in given if p.default is p.empty and p.kind is not p.VAR_KEYWORD]
    yield f"{name}({', '.join(required)})"
    for position, each in enumerate(given):
        place = position if each.kind is each.POSITIONAL_OR_KEYWORD else "keyword"
        if each.default is not each.empty:
            yield f"{name} [{place}] {each.name}={each.default!r}"


def library():
    for name in cenote_pipeline.__all__:
        thing = getattr(cenote_pipeline, name)
        yield name
        if isinstance(thing, enum.EnumType):
            yield from (f"{name}.{member.name} = {member.value}" for member in thing)
            continue
        if inspect.isfunction(thing) or ("__init__" in vars(thing) and name != "Chunker"):
            yield from parameters(name, thing)
        if inspect.isclass(thing):
            yield from members(thing)
    for returned in (Page, Removal, Purge):
        yield from members(returned)
    yield from (f"Pending.{name}" for name in vars(Pending(None, None, [])) if name[0] != "_")


def members(kind):
    fields = [f.name for f in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    for name in {*fields, *vars(kind)}:
        if not name.startswith("_"):
            member, full = getattr(kind, name, None), f"{kind.__name__}.{name}"
            yield from parameters(full, member) if inspect.isfunction(member) else [full]


def commands():
    for name, each in command.commands.items():
        required = [p.name.upper() for p in each.params if p.required]
        yield " ".join(["cenote-pipeline", name, *required])
        for parameter in each.params:
            is_option = isinstance(parameter, click.Option)
            for flag in parameter.opts if is_option else [f"[{parameter.name.upper()}]"]:
                yield f"cenote-pipeline {name} {flag}"


def dagster_names():
    definitions = cenote_pipeline.build_definitions()
    graph = definitions.resolve_asset_graph()
    for key in (*graph.get_all_asset_keys(), *graph.asset_check_keys):
        yield f"dagster {key.to_user_string()}"
    for named in (*definitions.jobs, *definitions.schedules, *definitions.sensors):
        yield f"dagster {named.name}"
    for assets in definitions.assets:
        yield from (f"dagster {assets.op.name}", f"dagster {assets.partitions_def.name}")


def surface():
    return {
        *library(),
        *commands(),
        *dagster_names(),
        *(f"setting {name} = {setting['default']!r}" for name, setting in SETTINGS.items()),
        *(f"table {t}.{name}: {kind}" for t in TABLES for name, kind in SCHEMAS[t].items()),
        *(f"sql {t.name}.{column.name}" for t in METADATA.tables.values() for column in t.columns),
    }


def released():
    return set(SNAPSHOT.read_text().splitlines())


def test_nothing_that_was_released_is_gone_or_changed():
    assert released() - surface() == set()


def test_nothing_becomes_public_unnoticed():
    assert surface() - released() == set(), __doc__


if __name__ == "__main__":
    SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(released() | surface())))
