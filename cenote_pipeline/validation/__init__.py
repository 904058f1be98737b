"""Decides which chunks are kept, and checks that no text is lost."""
