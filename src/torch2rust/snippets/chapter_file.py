"""Cuts a chapter's Rust file into one program for each snippet."""

import json
import re
from functools import lru_cache

from tree_sitter import Node

from torch2rust.course import FRAMEWORKS, Course, per_look
from torch2rust.errors import BookError, Problems
from torch2rust.files import read_text
from torch2rust.snippets.program import Expectation, Program, Snippet
from torch2rust.snippets.syntax import parse, text, tokens

ANCHOR_LINE = re.compile(r"\s*// ANCHOR(_END)?: *(\S*)\s*")
UNCOMPILED = "#[cfg(false)]"
_ENTRY = re.compile(
    r"(?P<name>\w+)"
    r'(?::(?P<failure>error|panic)\((?P<message>"(?:[^"\\]|\\["\\])+")\)'
    r"|:expanded\(\)"
    r"|:compile_error\((?P<codes>E\d{4}(?:,E\d{4})*)\))?(?:,|$)"
)


def all_snippets(course: Course) -> list[Snippet]:
    problems = Problems()
    found: list[Snippet] = []
    for framework in FRAMEWORKS:
        for path in sorted((course.rust / framework / "examples").glob("[!.]*.rs")):
            with problems.collect():
                found += chapter_snippets(course, framework, path.stem).values()
    problems.raise_any()
    return found


@per_look
def chapter_snippets(course: Course, framework: str, chapter: str) -> dict[str, Snippet]:
    path = course.rust / framework / "examples" / f"{chapter}.rs"
    return _cut(framework, chapter, read_text(path))


def page_snippets(course: Course, page: str) -> list[Snippet]:
    """Those of the Rust files that are named after a page."""
    stem = page.rpartition("/")[2]
    with_file = [f for f in FRAMEWORKS if (course.rust / f / "examples" / f"{stem}.rs").exists()]
    return [
        s for framework in with_file for s in chapter_snippets(course, framework, stem).values()
    ]


def find_snippet(course: Course, snippet_id: str) -> Snippet:
    parts = snippet_id.split("/")
    if len(parts) != 3 or parts[0] not in FRAMEWORKS:
        raise BookError(f"{snippet_id!r} is no snippet's name. Write it as burn/chapter/function.")
    snippets = chapter_snippets(course, parts[0], parts[1])
    if parts[2] not in snippets:
        raise BookError(
            f"There is no snippet {snippet_id}. Add it to its file's probe::snippets!, "
            f"or name one of: {', '.join(snippets)}."
        )
    return snippets[parts[2]]


@lru_cache(maxsize=256)
def _cut(framework: str, chapter: str, source: str) -> dict[str, Snippet]:
    path = f"{framework}/examples/{chapter}.rs"
    place, root = f"rust_snippets/{path}", parse(source)
    lines = source.split("\n")
    table = _table(root, place, source)
    entries = "".join(tokens(table.children[-1]))[1:-1]
    expected = _expectations(entries, place)
    spans = _function_lines(root)
    for name, expectation in expected.items():
        if name not in spans:
            raise BookError(f"{place} lists the snippet {name}, but has no `fn {name}`. Add it.")
        hidden = any(lines[at].strip() == UNCOMPILED for at in spans[name][:-1])
        if hidden != (expectation.outcome == "compile_error"):
            raise BookError(
                f"{place}: `fn {name}` must carry {UNCOMPILED} if it is listed as a "
                "compile_error, and only then."
            )
    in_snippets = {at for name in expected for at in spans[name]}
    for at, line in enumerate(lines):
        if line.strip() == UNCOMPILED and at not in in_snippets:
            raise BookError(
                f"{place}:{at + 1}: nothing compiles this code. "
                "List it in probe::snippets! as `name: compile_error(E0000)`."
            )
    # Lines are blanked and not removed, so that errors keep the file's line numbers.
    dropped = set(range(table.start_point.row, table.end_point.row + 1)) | {
        at
        for at, line in enumerate(lines)
        if line.startswith("//!") or line.strip() == UNCOMPILED or ANCHOR_LINE.fullmatch(line)
    }
    snippets = {}
    for name, expectation in expected.items():
        blank = dropped | in_snippets.difference(spans[name])
        body = "\n".join("" if at in blank else line for at, line in enumerate(lines))
        main = f"\nfn main() -> std::process::ExitCode {{ probe::run({name}) }}\n"
        program = Program(
            framework, body + main, path, expand=f",{name}:expanded(" in f",{entries}"
        )
        snippets[name] = Snippet(f"{framework}/{chapter}/{name}", program, expectation)
    return snippets


def _table(root: Node, place: str, source: str) -> Node:
    tables = [node for node in root.children if text(node).startswith("probe::snippets!")]
    if len(tables) == 1 and tables[0].type == "macro_invocation":
        return tables[0]
    if root.has_error and "probe::snippets!" in source:
        row = next((n for n in root.children if n.has_error), root).start_point.row
        raise BookError(f"{place}:{row + 1}: a syntax error starts here. `cargo fmt` shows it.")
    raise BookError(f"{place} must end with one `probe::snippets! {{ name, … }}`.")


def _expectations(rest: str, place: str) -> dict[str, Expectation]:
    expected: dict[str, Expectation] = {}
    while rest or not expected:
        entry = _ENTRY.match(rest)
        if not entry:
            raise BookError(
                f"{place}: cannot read probe::snippets! at {rest[:40]!r}. An entry is `name`, "
                '`name: error("text")`, `name: panic("text")`, `name: compile_error(E0308)` '
                "or `name: expanded()`."
            )
        if entry["name"] in expected:
            raise BookError(f"{place} lists the snippet {entry['name']} twice. Remove one.")
        if entry["codes"]:
            expectation = Expectation("compile_error", codes=(*sorted(entry["codes"].split(",")),))
        elif entry["failure"]:
            message = json.loads(entry["message"])
            expectation = Expectation("error" if entry["failure"] == "error" else "panic", message)
        else:
            expectation = Expectation()
        expected[entry["name"]] = expectation
        rest = rest[entry.end() :]
    return expected


def _function_lines(root: Node) -> dict[str, range]:
    """The lines of each top-level function, with the attributes and comments above it."""
    spans = {}
    for node in root.children:
        if node.type == "function_item":
            first = node
            while (above := first.prev_sibling) and _leads(above):
                first = above
            name = text(node.child_by_field_name("name"))
            spans[name] = range(first.start_point.row, node.end_point.row + 1)
    return spans


def _leads(node: Node) -> bool:
    return node.type in ("attribute_item", "line_comment") and node.start_point.column == 0
