"""A lake in an S3 bucket. A conditional write is the commit, and each table is a Delta table."""
