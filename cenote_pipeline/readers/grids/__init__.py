"""Cells in rows and columns, as CSV files and sheets have them, become titles and tables."""
