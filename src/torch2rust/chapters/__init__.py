"""Reads chapters, runs their cells, and assembles pages and notebooks."""
