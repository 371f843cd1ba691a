"""The generated line under a chapter's title: what ran, where, and how to run it again."""

import math
import re
from pathlib import PurePosixPath

from torch2rust.chapters.blocks import Prose, Rust, walk
from torch2rust.chapters.execution import Execution
from torch2rust.chapters.markup import escape
from torch2rust.chapters.source import Page
from torch2rust.course import Course
from torch2rust.records.store import cpu_record
from torch2rust.snippets.chapter_file import page_snippets

_WORDS = {
    "zh": ("约 {} 分钟", "Rust 运行于 {}", "源码 {}", "重跑 {}"),
    "en": ("About {} min", "Rust ran on {}", "Source: {}", "Rerun: {}"),
}


def byline(course: Course, page: Page, execution: Execution) -> list[str]:
    minutes, ran_on, source, rerun = _WORDS[page.language]
    parts = [minutes.format(reading_minutes(page))] if page.cells else []
    if execution.torch_version:
        parts.append(f"PyTorch {execution.torch_version}")
    versions, machines, files = set(), set(), set()
    for snippet in page_snippets(course, page.name):
        made, framework = cpu_record(course, snippet).provenance, snippet.framework
        crate = made.crates.get(framework) or made.crates[f"{framework}-core"]
        versions |= {f"{framework} {crate}", f"rustc {made.rustc}"}
        machines.add(f"{made.os}, {made.cpu}")
        files.add(f"`rust_snippets/{snippet.program.path}`")
    if files:
        parts += [
            *map(escape, sorted(versions)),
            ran_on.format(escape(" / ".join(sorted(machines)))),
            source.format(" ".join(sorted(files))),
            rerun.format(f"`make verify ONLY={PurePosixPath(page.name).name}`"),
        ]
    return parts


def reading_minutes(page: Page) -> int:
    """350 Chinese characters or 200 words a minute, and half a minute for each piece of code."""
    blocks = list(walk(page.blocks))
    prose = "\n".join(block.text for block in blocks if isinstance(block, Prose))
    characters, words = (len(re.findall(p, prose)) for p in (r"[\u4e00-\u9fff]", r"[A-Za-z_]+"))
    pieces = len(page.cells) + sum(isinstance(block, Rust) for block in blocks)
    return math.ceil(characters / 350 + words / 200 + pieces / 2)
