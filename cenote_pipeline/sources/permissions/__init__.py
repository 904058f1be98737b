"""Who may read a file, by the word of its own source. Where that is in doubt, they name fewer."""
