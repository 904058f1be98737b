"""The SQL mirror of the live version."""
