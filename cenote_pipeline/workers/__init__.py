"""Worker processes and what runs in them. Nothing here imports Polars or Dagster."""
