"""From files to readings: opening them, going through containers, and feeding the workers."""
