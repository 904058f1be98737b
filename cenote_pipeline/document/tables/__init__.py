"""Decides, for every format, what in a grid of cells is a title, a header, a section or a value.

`labelling` takes a grid through the other modules. `cells` gives each cell its columns. `parts`
finds the tables in the grid, with `headers`, `endings` and `forms`. `rows` writes their bodies,
with `labels`, `signs` and `sections`: `Vessel: Petrel | Cargo: flour`. A wrong label is worse than
none, so whatever is in doubt stays unlabelled.
"""

from cenote_pipeline.document.tables.cells import Cell, CellRows

__all__ = ["Cell", "CellRows"]
