"""Turns folders of documents into checked, versioned Parquet tables of chunks."""
