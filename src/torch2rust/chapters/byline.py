"""The generated line under a chapter's title: what ran, where, and how to run it again."""

import math
import re
from pathlib import PurePosixPath

from torch2rust.chapters.blocks import Prose, Rust, walk
from torch2rust.chapters.execution import Execution
from torch2rust.chapters.markup import escape
from torch2rust.chapters.source import Page
from torch2rust.course import FRAMEWORKS, Course
from torch2rust.records.store import cpu_record
from torch2rust.snippets.chapter_file import chapter_snippets

_WORDS = {
    "zh": ("约 {} 分钟", "Rust 运行于 {}", "源码 {}", "重跑 {}"),
    "en": ("About {} min", "Rust ran on {}", "Source: {}", "Rerun: {}"),
}


def byline(course: Course, page: Page, execution: Execution) -> list[str]:
    minutes, ran_on, source, rerun = _WORDS[page.language]
    parts = [minutes.format(reading_minutes(page))] if page.cells else []
    if execution.torch_version:
        parts.append(f"PyTorch {execution.torch_version}")
    stem = PurePosixPath(page.name).name
    files = {name: course.rust / name / "examples" / f"{stem}.rs" for name in FRAMEWORKS}
    files = {name: path for name, path in files.items() if path.exists()}
    versions, machines = set(), set()
    for framework in files:
        for snippet in chapter_snippets(course, framework, stem).values():
            made = cpu_record(course, snippet).provenance
            crate = made.crates.get(framework) or made.crates[f"{framework}-core"]
            versions |= {f"{framework} {crate}", f"rustc {made.rustc}"}
            machines.add(f"{made.os}, {made.cpu}")
    if files:
        parts += [
            *map(escape, sorted(versions)),
            ran_on.format(escape(" / ".join(sorted(machines)))),
            source.format(" ".join(f"`{course.show(path)}`" for path in files.values())),
            rerun.format(f"`torch2rust verify {stem}`"),
        ]
    return parts


def reading_minutes(page: Page) -> int:
    """350 Chinese characters or 200 words a minute, and half a minute for each piece of code."""
    blocks = list(walk(page.blocks))
    prose = "\n".join(block.text for block in blocks if isinstance(block, Prose))
    characters, words = (len(re.findall(p, prose)) for p in (r"[\u4e00-\u9fff]", r"[A-Za-z_]+"))
    pieces = len(page.cells) + sum(isinstance(block, Rust) for block in blocks)
    return math.ceil(characters / 350 + words / 200 + pieces / 2)
