"""One language's checked pages, as Sphinx is handed them."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch2rust.chapters.assemble import Notebook, assemble
from torch2rust.chapters.dialects import Myst
from torch2rust.chapters.execution import tooling_digest
from torch2rust.chapters.executor import execute
from torch2rust.chapters.source import read_book, read_yaml
from torch2rust.course import Course
from torch2rust.errors import BookError
from torch2rust.files import digest, file_sha256, write_atomically
from torch2rust.records.store import check_records


@dataclass(frozen=True)
class Edition:
    language: str
    toc: dict[str, Any]
    settings: dict[str, Any]
    """Sphinx settings for this language."""
    pages: dict[str, Notebook]
    digests: dict[str, str]
    """Of all that reaches each page."""

    def save(self, course: Course) -> None:
        write_atomically(_path(course, self.language), json.dumps(vars(self)))

    @classmethod
    def load(cls, course: Course, language: str) -> "Edition":
        return cls(**json.loads(_path(course, language).read_bytes()))

    def outdated(self, site: Path) -> set[str]:
        """The pages that `site` does not hold from a build that succeeded."""
        stamp = site / ".built.json"
        built = json.loads(stamp.read_bytes()) if stamp.exists() else {}
        return {
            name
            for name, now in self.digests.items()
            if built.get(name) != now or not (site / f"{name}.html").exists()
        }

    def mark_built(self, site: Path, but: set[str]) -> None:
        built = {name: now for name, now in self.digests.items() if name not in but}
        write_atomically(site / ".built.json", json.dumps(built))


def _path(course: Course, language: str) -> Path:
    return course.build / "editions" / f"{language}.json"


def prepare(course: Course, meanwhile: Callable[[], object] = lambda: None) -> dict[str, Edition]:
    """Makes every check of the book. Nothing here is skipped because an earlier build passed."""
    check_records(course)
    chapters = read_book(course)
    assembled = assemble(course, chapters, execute(course, chapters, meanwhile), Myst())
    config, toc = read_yaml(course, "_config.yml"), read_yaml(course, "_toc.yml")
    static = [file_sha256(path) for path in sorted((course.root / "book/_static").glob("*.*"))]
    editions = {}
    for language, pages in assembled.items():
        if toc["root"] not in pages:
            raise BookError(f"book/{language} needs its front page, {toc['root']}.md. Create it.")
        settings = dict(config["editions"][language])
        own_toc = _toc_of(toc, pages, settings.pop("captions", {}))
        # Every page shows the titles of the others.
        titles = [c.pages[language].title for c in chapters if language in c.pages]
        shared = [config, own_toc, titles, static, tooling_digest()]
        digests = {name: digest([page, shared]) for name, page in pages.items()}
        editions[language] = Edition(language, own_toc, settings, pages, digests)
    return editions


def _toc_of(
    toc: dict[str, Any], pages: dict[str, Notebook], captions: dict[str, str]
) -> dict[str, Any]:
    parts = []
    for part in toc["parts"]:
        if kept := [c for c in part["chapters"] if c["file"].removesuffix(".md") in pages]:
            caption = part.get("caption")
            parts.append(part | {"caption": captions.get(caption, caption), "chapters": kept})
    return {key: value for key, value in (toc | {"parts": parts}).items() if value}
