"""Looking at a lake and at single files: figures, the report, and what-if questions."""
