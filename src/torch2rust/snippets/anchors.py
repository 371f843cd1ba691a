"""Cuts the Rust that a page shows out of the file that cargo compiles."""

import textwrap
from dataclasses import dataclass
from pathlib import Path

from torch2rust.course import FRAMEWORKS, Course
from torch2rust.errors import BookError
from torch2rust.files import read_text
from torch2rust.snippets.chapter_file import ANCHOR_LINE
from torch2rust.snippets.library import module_files


@dataclass(frozen=True)
class Listing:
    framework: str
    path: Path
    code: str


def listing(course: Course, reference: str) -> Listing:
    """`reference` is `burn/chapter/anchor`, or `burn/src/module/anchor` for library code."""
    match reference.split("/"):
        case [framework, chapter, name] if framework in FRAMEWORKS:
            path = course.rust / framework / "examples" / f"{chapter}.rs"
        case [framework, ("src" | "common") as folder, *module, name] if framework in FRAMEWORKS:
            crate = course.rust / framework if folder == "src" else course.rust
            path = crate / folder / ("/".join(module) + ".rs")
            if not any(path in files for files in module_files(course, framework).values()):
                raise BookError(
                    f"{course.show(path)} is not part of the {framework} library. "
                    "Mend the name, or add the module to lib.rs."
                )
        case _:
            raise BookError(
                f"{reference!r} is no anchor's name. "
                "Write it as burn/chapter/anchor or burn/src/module/anchor."
            )
    return Listing(framework, path, _cut(read_text(path), name, course.show(path)))


def _cut(source: str, name: str, place: str) -> str:
    lines = source.split("\n")
    marks = {at: mark for at, line in enumerate(lines) if (mark := ANCHOR_LINE.fullmatch(line))}
    starts = [at for at, mark in marks.items() if mark[2] == name and not mark[1]]
    ends = [at for at, mark in marks.items() if mark[2] == name and mark[1]]
    if len(starts) > 1 or len(ends) > 1:
        where = ", ".join(str(at + 1) for at in sorted(starts + ends))
        raise BookError(f"The anchor {name} is ambiguous in {place} (lines {where}). Rename one.")
    inside = range(starts[0], ends[0]) if starts and ends else ()
    code = textwrap.dedent("\n".join(lines[at] for at in inside if at not in marks)).strip("\n")
    if not code:
        raise BookError(
            f"The anchor {name} is missing from {place}. "
            f"Put the code between `// ANCHOR: {name}` and `// ANCHOR_END: {name}`."
        )
    return code
