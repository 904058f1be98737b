"""Finding tables: by a grid of rules, by rules across only, or by the alignment of their text."""
