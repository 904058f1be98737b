"""The output folder: immutable Parquet parts, a manifest for each version, and the tables."""
