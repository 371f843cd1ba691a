"""Finds the library code that a program reaches."""

import re
from pathlib import Path

from torch2rust.course import FRAMEWORKS, Course
from torch2rust.files import read_text
from torch2rust.snippets.program import Program
from torch2rust.snippets.syntax import mentions

_DECLARATION = re.compile(r"^(?:pub )?mod (\w+);$", re.MULTILINE)


def module_files(crate: Path) -> dict[str, list[Path]]:
    """Each top-level module that lib.rs declares, with its files."""
    src = crate / "src"
    return {
        name: sorted([*src.glob(f"{name}.rs"), *src.glob(f"{name}/**/*.rs")])
        for name in _DECLARATION.findall(read_text(src / "lib.rs"))
    }


def library_sources(course: Course, program: Program) -> dict[str, str]:
    """The text of each library file that the program uses, directly or through another."""
    crate = course.rust / program.framework
    modules = module_files(crate)
    # Without its `mod` lines, so that a new module stales nothing.
    root = _DECLARATION.sub("", read_text(crate / "src" / "lib.rs"))
    sources = {"lib.rs": root}
    pending = _named(program.source, {f"{program.framework}_book"}, modules)
    pending |= mentions(root).words & modules.keys()
    while pending:
        for path in modules.pop(pending.pop(), []):
            source = sources[path.relative_to(crate / "src").as_posix()] = read_text(path)
            pending |= _named(source, {"crate", "super"}, modules)
    return sources


def probe_sources(course: Course, framework: str) -> dict[str, str]:
    """All of `probe` but its adapters for other frameworks."""
    others = set(FRAMEWORKS) - {framework}
    files = sorted((course.rust / "probe" / "src").glob("*.rs"))
    return {path.name: read_text(path) for path in files if path.stem not in others}


def _named(source: str, roots: set[str], modules: dict[str, list[Path]]) -> set[str]:
    found = mentions(source)
    names = {name for first, name in found.paths if first in roots}
    # After a glob or an alias, any word may be a module.
    unclear = names & {"*", "self"} or (roots & found.words and not names)
    return set(found.words if unclear else names) & modules.keys()
