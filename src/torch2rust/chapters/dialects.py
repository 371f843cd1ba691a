"""How a block is written for the site (MyST) and for notebooks (plain Markdown)."""

import html
import posixpath
from typing import Protocol

from torch2rust.chapters.blocks import Box
from torch2rust.chapters.markup import escape, fence
from torch2rust.chapters.source import Page


class Dialect(Protocol):
    def code(self, lexer: str, classes: str, caption: str, text: str) -> str: ...
    def box(self, box: Box, title: str, body: str) -> str: ...
    def label(self, name: str) -> str: ...
    def link(self, text: str, here: Page, there: Page, label: str) -> str: ...
    def byline(self, text: str) -> str: ...


def _relative(start: str, goal: str) -> str:
    return posixpath.relpath(f"/{goal}", posixpath.dirname(f"/{start}"))


def html_path(page: Page) -> str:
    return f"{page.name}.html" if page.language == "zh" else f"{page.language}/{page.name}.html"


class Myst:
    def code(self, lexer: str, classes: str, caption: str, text: str) -> str:
        return fence("`", f"{{code-block}} {lexer}", text, {"class": classes, "caption": caption})

    def box(self, box: Box, title: str, body: str) -> str:
        return fence(":", f"{{{box.kind}}} {title}", body, box.options)

    def label(self, name: str) -> str:
        return f"({name})="

    def link(self, text: str, here: Page, there: Page, label: str) -> str:
        if here.language == there.language:
            # A Markdown link is ambiguous to Sphinx when a label has its page's name.
            return f"{{ref}}`{text.replace('`', '')} <{label}>`"
        address = _relative(html_path(here), html_path(there)) + (label and f"#{label}")
        return f'<a href="{html.escape(address)}" hreflang="{there.language}">{text}</a>'

    def byline(self, text: str) -> str:
        return fence(":", "{container} byline", text)


class Plain:
    def code(self, lexer: str, classes: str, caption: str, text: str) -> str:
        return f"<small>{escape(caption)}</small>\n\n{fence('`', lexer, text)}"

    def box(self, box: Box, title: str, body: str) -> str:
        if box.kind == "dropdown":
            return f"<details>\n<summary>{html.escape(title)}</summary>\n\n{body}\n\n</details>"
        text = f"**{title}**\n\n{body}" if title else body
        return "\n".join(f"> {line}".rstrip() for line in text.split("\n"))

    def label(self, name: str) -> str:
        return f'<a id="{name}"></a>\n'

    def link(self, text: str, here: Page, there: Page, label: str) -> str:
        paths = [f"{page.language}/{page.name}.ipynb" for page in (here, there)]
        return f"[{text}]({'' if here is there else _relative(*paths)}{label and f'#{label}'})"

    def byline(self, text: str) -> str:
        return f"<small>{text}</small>"
