"""Finding headings, lists, tables and code in marked-up and plain text."""
