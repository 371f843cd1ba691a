"""Splits a page's MyST into the blocks that we treat differently."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from markdown_it import MarkdownIt
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from torch2rust.errors import BookError

RUST_DIRECTIVES = ("listing", "output", "snippet", "expansion")
BOXES = ("admonition", "dropdown", "note", "tip", "warning")
TAGS = ("hide-input", "hide-output", "hide-cell", "remove-input", "remove-output", "remove-cell")
_DIRECTIVE = re.compile(r"\{([\w:-]+)\}\s*(.*)")
_OPTION = re.compile(r":([\w-]+):\s*(.*)")


@dataclass(frozen=True)
class Prose:
    line: int
    text: str


@dataclass(frozen=True)
class Verbatim:
    """A fence that is passed on as it is."""

    line: int
    text: str


@dataclass(frozen=True)
class Cell:
    line: int
    """Of the first line of code."""
    name: str
    source: str | None
    """None on an English page, which only names the cell."""
    tags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Rust:
    line: int
    kind: str
    reference: str
    functions: tuple[str, ...] = ()
    """For an expansion, those to show."""


@dataclass(frozen=True)
class Box:
    line: int
    kind: str
    title: str
    options: dict[str, str]
    children: list["Block"]


Block = Prose | Verbatim | Cell | Rust | Box


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt().use(front_matter_plugin).use(colon_fence_plugin).disable("inline")


def walk(blocks: list[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if isinstance(block, Box):
            yield from walk(block.children)


def parse_blocks(text: str, place: str, first_line: int = 1) -> list[Block]:
    lines = text.split("\n")
    blocks: list[Block] = []
    done = 0

    def prose_until(end: int) -> None:
        start = next((at for at in range(done, end) if lines[at].strip()), None)
        if start is not None:
            blocks.append(Prose(first_line + start, "\n".join(lines[start:end]).rstrip()))

    for token in _parser().parse(text):
        if token.type not in ("fence", "colon_fence", "front_matter") or not token.map:
            continue
        start, end = token.map
        line, info = first_line + start, token.info.strip()
        if re.match(r"(\{code(-block)?\}\s*)?(rust|rs)\b", info):
            raise BookError(
                f"{place}:{line}: Rust is never pasted into a page. "
                "Put it between anchors in the chapter's Rust file, and use {listing}."
            )
        directive = _DIRECTIVE.fullmatch(info)
        ours = directive and directive[1] in ("code-cell", "cell", *RUST_DIRECTIVES, *BOXES)
        if token.level:
            if ours:
                raise BookError(f"{place}:{line}: move {info} out of this list or quotation.")
            continue
        prose_until(start)
        done = end
        if directive and ours:
            blocks.append(_directive(directive[1], directive[2], token.content, place, line))
        elif token.type != "front_matter":
            blocks.append(Verbatim(line, "\n".join(lines[start:end])))
    prose_until(len(lines))
    return blocks


def _directive(kind: str, argument: str, content: str, place: str, line: int) -> Block:
    lines, options = content.split("\n"), {}
    while lines and (option := _OPTION.fullmatch(lines[0])):
        options[option[1]] = option[2].strip()
        lines.pop(0)
    body, body_line = "\n".join(lines), line + len(options) + 1
    if kind in BOXES:
        children = parse_blocks(body, place, body_line)
        if cell := next((child for child in children if isinstance(child, Cell)), None):
            raise BookError(
                f"{place}:{cell.line}: a cell cannot stand inside {{{kind}}}. "
                "Move it out, and bring its results in with {glue}."
            )
        return Box(line, kind, argument, options, children)
    if kind == "code-cell":
        tags = tuple(re.findall(r"[\w-]+", options.pop("tags", "")))
        name = options.pop("name", "")
        if not name or options or set(tags) - set(TAGS):
            raise BookError(
                f"{place}:{line}: a cell needs `:name:`. It may have `:tags:` of {', '.join(TAGS)}."
            )
        code = body.lstrip("\n")
        return Cell(body_line + len(body) - len(code), name, code.rstrip(), tags)
    if options or body.strip():
        raise BookError(
            f"{place}:{line}: {{{kind}}} takes a name and no content. Close it at once."
        )
    if kind == "expansion":
        reference, *functions = argument.split() or [""]
        return Rust(line, kind, reference, tuple(functions))
    return Cell(line, argument, None) if kind == "cell" else Rust(line, kind, argument)
