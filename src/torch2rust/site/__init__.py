"""Builds the HTML. The only part that knows Sphinx."""
