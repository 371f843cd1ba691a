"""The tooling of From PyTorch to Rust. docs/architecture.md shows how its parts fit."""
