"""Versions that are made from kept texts, and not from the sources."""
