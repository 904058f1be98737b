"""Readers of Word, PowerPoint, Excel and OpenDocument files."""
