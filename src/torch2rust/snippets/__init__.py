"""Reads the Rust sources: programs, anchors and fingerprints. Runs nothing."""
