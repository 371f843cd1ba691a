"""`torch2rust notebooks`: the chapters as notebooks for plain JupyterLab."""

import json
from pathlib import Path
from typing import Any

from torch2rust.chapters.assemble import Notebook, assemble
from torch2rust.chapters.blocks import Rust, walk
from torch2rust.chapters.dialects import Plain
from torch2rust.chapters.executor import execute
from torch2rust.chapters.source import Chapter, read_book
from torch2rust.course import LANGUAGES, Course
from torch2rust.errors import BookError, Problems
from torch2rust.files import digest, read_text, write_atomically
from torch2rust.records.store import check_records
from torch2rust.snippets.anchors import listing
from torch2rust.snippets.chapter_file import find_snippet, page_snippets
from torch2rust.snippets.fingerprint import fingerprint


def export(course: Course) -> None:
    with course.lock():
        check_records(course)
        chapters = read_book(course)
        editions = assemble(course, chapters, execute(course, chapters), Plain())
        wanted = {
            path: _for_jupyter(
                editions[language][chapter.name], _sources(course, chapter, language)
            )
            for path, (chapter, language) in _paths(course, chapters).items()
        }
        problems = Problems()
        for path in sorted(wanted.keys() | _exported(course)):
            with problems.collect():
                _replace(course, path, wanted.get(path))
        problems.raise_any()


def behind(course: Course) -> list[str]:
    """The notebooks that are missing, or older than their page or the Rust that it shows."""
    return [
        course.show(path)
        for path, (chapter, language) in _paths(course, read_book(course)).items()
        if _mark(_read(path)).get("sources") != _sources(course, chapter, language)
    ]


def _paths(course: Course, chapters: list[Chapter]) -> dict[Path, tuple[Chapter, str]]:
    return {
        course.notebooks(language) / f"{chapter.name}.ipynb": (chapter, language)
        for chapter in chapters
        for language in chapter.pages
    }


def _exported(course: Course) -> set[Path]:
    """Ours, and not a reader's own notebook or their copy of ours."""
    return {
        path
        for language in LANGUAGES
        for path in course.notebooks(language).rglob("*.ipynb")
        if _mark(_read(path)).get("path") == course.show(path)
    }


def _sources(course: Course, chapter: Chapter, language: str) -> str:
    page = chapter.pages[language]
    shown: list[object] = [read_text(course.root / page.place)]
    shown += [(cell.source, cell.tags) for cell in chapter.cells]
    shown += [fingerprint(course, s.program) for s in page_snippets(course, chapter.name)]
    for block in walk(page.blocks):
        if isinstance(block, Rust) and block.kind in ("listing", "snippet"):
            shown.append(listing(course, block.reference).code)
        if isinstance(block, Rust) and block.kind != "listing":
            shown.append(fingerprint(course, find_snippet(course, block.reference).program))
    return digest(shown)


def _for_jupyter(notebook: Notebook, sources: str) -> Notebook:
    cells: list[dict[str, Any]] = []
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            tags = set(cell["metadata"]["tags"])
            if tags & {"hide-input", "hide-cell", "remove-input", "remove-cell"}:
                cell["metadata"]["jupyter"] = {"source_hidden": True}
        cells.append(cell | {"source": cell["source"].splitlines(keepends=True)})
    del notebook["metadata"]["source_map"]
    notebook["metadata"]["torch2rust"] = {"sources": sources, "cells": _cells_digest(cells)}
    return notebook | {"cells": cells}


def _cells_digest(cells: list[dict[str, Any]]) -> str:
    """Of what a reader can type. Running changes no source, though it adds an empty last cell."""
    typed = [(cell["cell_type"], "".join(cell["source"])) for cell in cells]
    return digest([pair for pair in typed if pair[1]])


def _read(path: Path) -> Notebook:
    try:
        notebook: Notebook = json.loads(read_text(path))
        _cells_digest(notebook["cells"])
    except (BookError, ValueError, KeyError, TypeError):
        return {}
    return notebook


def _mark(notebook: Notebook) -> dict[str, str]:
    mark: dict[str, str] = notebook.get("metadata", {}).get("torch2rust", {})
    return mark


def _replace(course: Course, path: Path, notebook: Notebook | None) -> None:
    old = _read(path)
    if path.exists() and (not old or _mark(old).get("cells") != _cells_digest(old["cells"])):
        raise BookError(
            f"{course.show(path)} has been edited, so it is kept. "
            "To get a new one, rename it and run `make notebooks` again."
        )
    if notebook is None:
        path.unlink()
        print(f"removed {course.show(path)}: its chapter is gone")
        return
    _mark(notebook)["path"] = course.show(path)
    if notebook != old:
        text = json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False)
        write_atomically(path, text + "\n")
        print(f"wrote {course.show(path)}")
