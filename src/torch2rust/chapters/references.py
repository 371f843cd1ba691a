"""The labels that links may point to."""

import re

from torch2rust.chapters.blocks import Prose, walk
from torch2rust.chapters.source import Chapter, Page
from torch2rust.errors import BookError, Problems

LABEL = re.compile(r"^\((\S+)\)=$", re.MULTILINE)
LINK = re.compile(r"\[((?:`[^`\n]*`|[^\[\]`\n])*)\]\(#([^)\s]*)\)")


class References:
    def __init__(self, chapters: list[Chapter]) -> None:
        self._pages: dict[tuple[str, str], Page] = {}
        problems = Problems()
        for page in (page for chapter in chapters for page in chapter.pages.values()):
            for block in walk(page.blocks):
                for label in LABEL.finditer(block.text) if isinstance(block, Prose) else ():
                    line = block.line + label.string.count("\n", 0, label.start())
                    with problems.collect(f"{page.place}:{line}"):
                        self._add(label[1], page)
        problems.raise_any()

    def _add(self, label: str, page: Page) -> None:
        # Sphinx would turn any other name into another anchor than the notebooks have.
        if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", label):
            raise BookError(f"write the label {label} in lower-case letters, digits and hyphens.")
        if other := self._pages.get((page.language, label)):
            raise BookError(
                f"the label {label} is ambiguous: {other.place} has it too. Rename one."
            )
        self._pages[page.language, label] = page

    def page_of(self, label: str, language: str) -> Page:
        """In `language`, or in Chinese while that chapter is not translated."""
        page = self._pages.get((language, label)) or self._pages.get(("zh", label))
        if page is None:
            raise BookError(
                f"the reference #{label} is missing. Put `({label})=` above a heading, "
                "or mend the link."
            )
        return page
