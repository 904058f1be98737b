"""Grids typed as text: `|` parts cells, `*` makes one bold, `>` indents it and `<2` widens it."""

import re

from cenote_pipeline.document.builder import DocumentBuilder
from cenote_pipeline.document.tables import Cell


def cell(typed):
    bold, indent, text, width = re.fullmatch(r"(\*?)(>*)(.*?)(?:<(\d+))?", typed).groups()
    return Cell(text, 1, int(width or 1), bool(bold), len(indent))


def grid(*rows):
    return [[cell(typed) for typed in row.split("|")] for row in rows]


def built(*rows, **options):
    builder = DocumentBuilder()
    builder.table(grid(*rows), **options)
    return builder.build("test")


def lines(*rows, **options):
    return built(*rows, **options).content.split("\n")


def roles(document):
    return [(b.role, document.content[b.start : b.end]) for b in document.blocks if b.role]
