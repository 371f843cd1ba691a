"""Where the course's files are."""

import os
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from torch2rust.errors import BookError
from torch2rust.files import locked

LANGUAGES = ("zh", "en")
FRAMEWORKS = ("candle", "burn")
DEVICES = {"candle": ("cpu", "metal", "cuda"), "burn": ("cpu",)}
DEVICE_NAMES = {"cpu": "CPU", "metal": "Metal", "cuda": "CUDA"}


per_look = lru_cache(maxsize=4096)
"""Caches a function of a Course, for that one look at the files."""


@dataclass(frozen=True, eq=False)
class Course:
    """One look at the course. What is read through it may be kept: to see edits, make another."""

    root: Path

    @classmethod
    def find(cls, start: Path | None = None) -> "Course":
        start = (start or Path.cwd()).resolve()
        for folder in (start, *start.parents):
            if (folder / "_toc.yml").is_file():
                return cls(folder)
        raise BookError(f"No _toc.yml in {start} or above it. Run this inside the course's folder.")

    @cached_property
    def rust(self) -> Path:
        return self.root / "rust_snippets"

    @property
    def fixtures(self) -> Path:
        return self.rust / "fixtures"

    @property
    def records(self) -> Path:
        return self.root / (os.environ.get("TORCH2RUST_RECORDS") or "rust_snippets/recorded")

    @property
    def models(self) -> Path:
        return self.root / (os.environ.get("TORCH2RUST_MODELS") or "models")

    @property
    def build(self) -> Path:
        return self.root / "_build"

    def book(self, language: str) -> Path:
        return self.root / "book" / language

    def notebooks(self, language: str) -> Path:
        return self.root / "notebooks" / language

    def show(self, path: Path) -> str:
        """The path as messages and pages give it."""
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def lock(self) -> AbstractContextManager[None]:
        """Held by whatever writes records, notebooks or the site."""
        return locked(self.build / "course.lock")
