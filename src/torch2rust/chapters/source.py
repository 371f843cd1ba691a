"""The book's pages, in the order of _toc.yml."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import yaml

from torch2rust.chapters.blocks import Block, Cell, Prose, parse_blocks
from torch2rust.course import LANGUAGES, Course
from torch2rust.errors import BookError, Problems
from torch2rust.files import read_text

TITLE = re.compile(r"^# +(.+)$", re.MULTILINE)


@dataclass(frozen=True)
class Page:
    name: str
    language: str
    title: str
    blocks: list[Block]

    @property
    def place(self) -> str:
        return f"book/{self.language}/{self.name}.md"

    @property
    def cells(self) -> list[Cell]:
        return [block for block in self.blocks if isinstance(block, Cell)]


@dataclass(frozen=True)
class Chapter:
    name: str
    pages: dict[str, Page]
    """By language. The Chinese page is always there, and holds the cells."""

    @property
    def cells(self) -> list[Cell]:
        return self.pages["zh"].cells


def read_yaml(course: Course, name: str) -> dict[str, Any]:
    try:
        document = yaml.safe_load(read_text(course.root / name))
    except yaml.YAMLError as error:
        raise BookError(f"{name} is not valid YAML. Mend this: {error}") from None
    if not isinstance(document, dict):
        raise BookError(f"{name} must be a YAML mapping. Restore it with git.")
    return document


def chapter_names(course: Course) -> list[str]:
    toc = read_yaml(course, "_toc.yml")
    try:
        listed = [entry["file"] for part in toc["parts"] for entry in part["chapters"]]
        return [name.removesuffix(".md") for name in [toc["root"], *listed]]
    except (KeyError, TypeError, AttributeError):
        raise BookError(
            "_toc.yml needs a `root`, and `parts` whose `chapters` are each `- file: part/name`."
        ) from None


def read_book(course: Course) -> list[Chapter]:
    problems, chapters, names = Problems(), [], chapter_names(course)
    for name in names:
        with problems.collect():
            chapters.append(read_chapter(course, name))
    for language in LANGUAGES:
        folder = course.book(language)
        for path in sorted(folder.rglob("*.md")):
            name = path.relative_to(folder).with_suffix("").as_posix()
            if name not in names and "/." not in f"/{name}":
                problems.add(
                    f"{course.show(path)} is in no part. Add `- file: {name}` to _toc.yml."
                )
    problems.raise_any()
    return chapters


def read_chapter(course: Course, name: str) -> Chapter:
    has_english = (course.book("en") / f"{name}.md").exists()
    pages = {lang: _read_page(course, name, lang) for lang in LANGUAGES[: 1 + has_english]}
    chinese = pages["zh"]
    names = [cell.name for cell in chinese.cells]
    counts = Counter(names)
    for cell in reversed(chinese.cells):
        if cell.source is None:
            raise BookError(
                f"{chinese.place}:{cell.line}: write {{code-cell}} here, with its code."
            )
        if counts[cell.name] > 1:
            raise BookError(
                f"{chinese.place}:{cell.line}: the cell name {cell.name} is ambiguous. Rename one."
            )
    english = pages.get("en")
    if english and [(c.name, c.source) for c in english.cells] != [(n, None) for n in names]:
        raise BookError(
            f"{english.place} must name the Chinese page's cells with {{cell}}, copying none, "
            f"in this order: {', '.join(names)}."
        )
    return Chapter(name, pages)


def _read_page(course: Course, name: str, language: str) -> Page:
    path = course.book(language) / f"{name}.md"
    blocks = parse_blocks(read_text(path), course.show(path))
    title = TITLE.search(blocks[0].text) if blocks and isinstance(blocks[0], Prose) else None
    if not title:
        raise BookError(f"{course.show(path)} must open with its title: `# …`.")
    return Page(name, language, title[1], blocks)
