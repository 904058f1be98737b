import os

import pytest

from cenote_pipeline.sources.listing import list_files

TREE = {
    "drive": ["a.md", "a.log", "HR/pay.md", "HR/Old/pay.md", "Old/b.md", "wiki/c.md"],
    "wiki": ["a.md", "HR/d.md"],
}
ALL = {f"{source}/{path}" for source, paths in TREE.items() for path in paths}


def listing(site):
    return list_files(site.project.organization("acme"), site.lake)


def listed(site, **entry):
    for path in ALL:
        site.write(path, "text")
    site.configure(sources={name: f"raw/acme/{name}" for name in TREE}, **entry)
    return set(listing(site).files["source_path"])


@pytest.mark.parametrize(
    ("patterns", "left_out"),
    [
        (["*.log"], {"drive/a.log"}),
        (["Old/"], {"drive/HR/Old/pay.md", "drive/Old/b.md"}),
        (["/Old"], {"drive/Old/b.md"}),
        (["drive/HR/"], {"drive/HR/pay.md", "drive/HR/Old/pay.md"}),
        (["wiki/*.md"], {"wiki/a.md"}),
        (["/wiki/"], {"wiki/a.md", "wiki/HR/d.md"}),
        (["HR/**", "!HR/pay.md"], {"drive/HR/Old/pay.md", "wiki/HR/d.md"}),
        (["HR/", "!pay.md"], {"drive/HR/pay.md", "drive/HR/Old/pay.md", "wiki/HR/d.md"}),
        (["*", "!*/", "!*.md"], {"drive/a.log"}),
    ],
)
def test_exclude_follows_gitignore(site, patterns, left_out):
    assert ALL - listed(site, exclude=patterns) == left_out


@pytest.mark.parametrize(
    ("patterns", "kept"),
    [
        (["*.log"], {"drive/a.log"}),
        (["drive/HR/"], {"drive/HR/pay.md", "drive/HR/Old/pay.md"}),
        (["HR/", "!Old/"], {"drive/HR/pay.md", "wiki/HR/d.md"}),
        (["**/Old/*.md"], {"drive/HR/Old/pay.md", "drive/Old/b.md"}),
        (["H?/Old/pay.md"], {"drive/HR/Old/pay.md"}),
    ],
)
def test_include_keeps_only_what_matches(site, patterns, kept):
    assert listed(site, include=patterns) == kept


def test_folders_that_are_ruled_out_are_counted_and_never_entered(site, monkeypatch):
    for path in ("Docs/a.md", "Docs/b.log", "Docs/Old/c.md", "Other/d.md", "Docs/.git/config"):
        site.write(path, "text")
    site.configure(include=["/Docs/"], exclude=["Old/", "*.log"])
    project, entered, enter = site.project, [], os.open
    organization = project.organization("acme")
    monkeypatch.setattr(os, "open", lambda path, flags: entered.append(path) or enter(path, flags))
    found = list_files(organization, site.lake)
    assert entered == [f"{site.source}/", f"{site.source}/Docs/"]
    assert (found.files.height, found.excluded_files, found.excluded_folders) == (1, 1, 3)


def test_the_usual_folders_are_left_out_unless_brought_back(site):
    for folder in (".git", "x/node_modules", "venv", "#recycle", "$RECYCLE.BIN", "lost+found"):
        site.write(f"{folder}/a.md", "text")
    assert listing(site).files.is_empty()
    site.configure(exclude=["!venv/"])
    assert listing(site).files["source_path"].to_list() == ["venv/a.md"]


def test_a_pattern_matches_however_an_accent_is_composed_and_below_a_line_break(site):
    for path in ("Entwu\u0308rfe/a.md", "two\nlines/Entwürfe/a.md"):
        site.write(path, "text")
    site.configure(exclude=["Entwürfe/"])
    assert listing(site).files.is_empty()
