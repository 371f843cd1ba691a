"""Stored outputs of snippets: their format, their folder, and keeping them fresh."""
