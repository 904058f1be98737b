"""Readers of text: plain, Markdown, HTML and source code."""
