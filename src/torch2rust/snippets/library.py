"""Finds the library code that a program reaches."""

import re
from pathlib import Path

from torch2rust.course import FRAMEWORKS, Course, per_look
from torch2rust.files import read_text
from torch2rust.snippets.mentions import mentions
from torch2rust.snippets.program import Program

_DECLARATION = re.compile(r"^(?:pub )?mod (\w+);$", re.MULTILINE)
_COMMON = re.compile(r'^#\[path = "(?:\.\./)+([^"]+)"\]$', re.MULTILINE)


@per_look
def module_files(course: Course, framework: str) -> dict[str, list[Path]]:
    """Each top-level module of lib.rs, with its files and those that it takes from common/."""
    src = course.rust / framework / "src"
    modules = {}
    for name in _DECLARATION.findall(read_text(src / "lib.rs")):
        own = sorted([*src.glob(f"{name}.rs"), *src.glob(f"{name}/**/*.rs")])
        common = [found for path in own for found in _COMMON.findall(read_text(path))]
        modules[name] = own + [course.rust / found for found in common]
    return modules


def named_modules(course: Course, program: Program) -> frozenset[str]:
    return mentions(program.source).modules.intersection(module_files(course, program.framework))


@per_look
def library_sources(course: Course, framework: str, named: frozenset[str]) -> dict[str, str]:
    """The text of these modules, and of those that they use."""
    src = course.rust / framework / "src"
    unread = dict(module_files(course, framework))
    # Without its `mod` lines, so that a new module stales nothing.
    sources = {"lib.rs": _DECLARATION.sub("", read_text(src / "lib.rs"))}
    pending = set(named | mentions(sources["lib.rs"]).words)
    while pending:
        for path in unread.pop(pending.pop(), []):
            source = sources[course.show(path)] = read_text(path)
            # Unit tests are no part of a snippet, and their `super::*` would name everything.
            pending |= mentions(without_tests(source)).modules
    return {name: without_tests(source) for name, source in sources.items()}


def without_tests(source: str) -> str:
    return re.sub(r"^#\[cfg\(test\)\]\nmod \w+ \{\n.*?^\}$", "", source, flags=re.M | re.S)


def probe_sources(course: Course, framework: str) -> dict[str, str]:
    """All of `probe` but its adapters for other frameworks."""
    others = set(FRAMEWORKS) - {framework}
    files = sorted((course.rust / "probe" / "src").glob("*.rs"))
    return {path.name: without_tests(read_text(path)) for path in files if path.stem not in others}
