"""Listing and reading the files of a source. Nothing here writes to one."""
