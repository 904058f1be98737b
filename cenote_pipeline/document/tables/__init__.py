"""Decides, for every format, what in a grid of cells is a title, a header, a section or a value.

A grid goes through the modules in this order: `cells` gives each cell its columns, `parts` finds
the tables in it with the help of `headers`, and `lines` writes each row with the help of `labels`,
`signs` and `sections`: `Vessel: Petrel | Cargo: flour`. A wrong label is worse than none, so
whatever is in doubt stays unlabelled.
"""

from cenote_pipeline.document.tables.cells import Cell, CellRows

__all__ = ["Cell", "CellRows"]
