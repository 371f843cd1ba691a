"""Joins a page's prose, its cells' outputs and the Rust into one notebook."""

import re
from dataclasses import dataclass, field
from typing import Any

from torch2rust.chapters.blocks import Block, Box, Cell, Prose, Rust, Verbatim
from torch2rust.chapters.byline import byline
from torch2rust.chapters.dialects import Dialect
from torch2rust.chapters.execution import Execution
from torch2rust.chapters.markup import escape
from torch2rust.chapters.references import LABEL, LINK, References
from torch2rust.chapters.source import TITLE, Chapter, Page
from torch2rust.course import Course
from torch2rust.errors import BookError, Problems
from torch2rust.records.store import cpu_record
from torch2rust.snippets.anchors import listing
from torch2rust.snippets.chapter_file import find_snippet
from torch2rust.snippets.expansion import cut_item

Notebook = dict[str, Any]

GLUE = re.compile(r"\{glue\}`([^`\n]*)`")
_OTHER_EDITION = {"zh": "中文", "en": "English"}
_CAPTIONS = {
    "ran": {"zh": "输出", "en": "Output"},
    "error": {"zh": "返回了错误", "en": "Returned an error"},
    "panic": {"zh": "panic", "en": "Panicked"},
    "compile_error": {"zh": "编译失败", "en": "Does not compile"},
    "expansion": {"zh": "rustc 展开宏得到的代码", "en": "What rustc expands the macros to"},
    "first": {"zh": "（{} 条报错中的第一条）", "en": " (the first of {} errors)"},
}


@dataclass
class Assembler:
    course: Course
    chapter: Chapter
    page: Page
    execution: Execution
    references: References
    dialect: Dialect
    problems: Problems = field(default_factory=Problems)

    def notebook(self) -> Notebook:
        """`metadata.source_map` lets Sphinx name lines of the page; myst-nb adds 2 to each."""
        cells: list[dict[str, Any]] = [
            self._code_cell(block)
            if isinstance(block, Cell)
            else {"cell_type": "markdown", "metadata": {}, "source": self._markdown(block)}
            for block in self.page.blocks
        ]
        cells[0]["source"] = TITLE.sub(
            lambda title: title[0] + self._byline(), cells[0]["source"], count=1
        )
        self.problems.raise_any()
        metadata = {
            "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
            "language_info": {"name": "python", "pygments_lexer": "ipython3"},
            "source_map": [block.line - 2 for block in self.page.blocks],
        }
        return {"nbformat": 4, "nbformat_minor": 4, "metadata": metadata, "cells": cells}

    def _byline(self) -> str:
        parts = byline(self.course, self.page, self.execution) + [
            self.dialect.link(_OTHER_EDITION[language], self.page, twin, "")
            for language, twin in self.chapter.pages.items()
            if twin is not self.page
        ]
        return f"\n\n{self.dialect.byline(' · '.join(parts))}\n" if parts else ""

    def _code_cell(self, named: Cell) -> dict[str, Any]:
        cell = next(cell for cell in self.chapter.cells if cell.name == named.name)
        return {
            "cell_type": "code",
            "execution_count": None,
            "metadata": {"tags": list(cell.tags)},
            "source": cell.source,
            "outputs": [self._translated(output) for output in self.execution.outputs[cell.name]],
        }

    def _translated(self, output: dict[str, Any]) -> dict[str, Any]:
        translations = output.get("metadata", {}).get("translations")
        if translations is None:
            return output
        shown = translations.get(self.page.language, output["data"]["text/html"])
        return output | {"data": {"text/html": shown}, "metadata": {}}

    def _markdown(self, block: Block) -> str:
        match block:
            case Verbatim():
                return block.text
            case Prose():
                lines = enumerate(block.text.split("\n"), block.line)
                return "\n".join(self._sentence(text, line) for line, text in lines)
            case Box():
                body = "\n\n".join(self._markdown(child) for child in block.children)
                return self.dialect.box(block, self._sentence(block.title, block.line), body)
            case Rust():
                with self.problems.collect(f"{self.page.place}:{block.line}"):
                    if block.kind == "expansion":
                        return self._expansion(block)
                    shown = [] if block.kind == "output" else [self._listing(block.reference)]
                    shown += [] if block.kind == "listing" else [self._output(block.reference)]
                    return "\n\n".join(shown)
        return ""

    def _sentence(self, text: str, line: int) -> str:
        with self.problems.collect(f"{self.page.place}:{line}"):
            text = LABEL.sub(lambda label: self.dialect.label(label[1]), text)
            text = LINK.sub(self._link, text)
            return GLUE.sub(self._glue, text)  # Last, so that a value is never read as markup.
        return text

    def _link(self, link: re.Match[str]) -> str:
        there = self.references.page_of(link[2], self.page.language)
        return self.dialect.link(link[1] or there.title, self.page, there, link[2])

    def _glue(self, role: re.Match[str]) -> str:
        key = role[1]
        found = [texts for name, texts in self.execution.glued if name == key]
        if not found:
            raise BookError(f"the glue key {key} is missing. Call glue({key}=…) in a cell.")
        if len(found) > 1:
            raise BookError(f"the glue key {key} is ambiguous: it is glued twice. Rename one.")
        return escape(found[0][self.page.language])

    def _listing(self, reference: str) -> str:
        found = listing(self.course, reference)
        file = found.path.relative_to(self.course.rust).as_posix()
        caption = f"{found.framework} · {file.removeprefix(f'{found.framework}/')}"
        return self.dialect.code("rust", f"listing {found.framework}", caption, found.code)

    def _expansion(self, block: Rust) -> str:
        snippet = find_snippet(self.course, block.reference)
        if not (snippet.program.expand and block.functions):
            raise BookError(
                f"list {snippet.id} as `name: expanded()`, and name the functions to show after it."
            )
        expansion = cpu_record(self.course, snippet).values["expansion"]
        code = "\n\n".join(cut_item(expansion, function) for function in block.functions)
        caption = _CAPTIONS["expansion"][self.page.language]
        return self.dialect.code("rust", f"listing {snippet.framework}", caption, code)

    def _output(self, reference: str) -> str:
        record = cpu_record(self.course, find_snippet(self.course, reference))
        caption = _CAPTIONS[record.outcome][self.page.language]
        text = record.stdout + record.stderr
        if record.outcome == "compile_error":
            # A derive macro repeats one error for each method that it generates.
            text, *rest = re.split(r"\n(?=error)", text)
            caption += _CAPTIONS["first"][self.page.language].format(len(rest) + 1) if rest else ""
        if not text.strip():
            raise BookError(f"{reference} prints nothing. Show it with {{listing}}.")
        classes = "rust-output" if record.outcome == "ran" else "rust-output failed"
        return self.dialect.code("text", classes, caption, text.strip("\n"))


def assemble(
    course: Course, chapters: list[Chapter], executions: dict[str, Execution], dialect: Dialect
) -> dict[str, dict[str, Notebook]]:
    """Every page, by language and then by name."""
    references, problems = References(chapters), Problems()
    editions: dict[str, dict[str, Notebook]] = {}
    for chapter in chapters:
        for language, page in chapter.pages.items():
            assembler = Assembler(
                course, chapter, page, executions[chapter.name], references, dialect
            )
            with problems.collect():
                editions.setdefault(language, {})[chapter.name] = assembler.notebook()
    problems.raise_any()
    return editions
