"""The way from a source to a published version, as plain functions that the assets call."""
