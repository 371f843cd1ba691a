"""The executor: runs the chapters whose stored execution no longer stands."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from torch2rust.chapters.blocks import Cell
from torch2rust.chapters.execution import Execution, tooling_digest
from torch2rust.chapters.source import Chapter
from torch2rust.course import Course
from torch2rust.errors import Problems
from torch2rust.files import digest
from torch2rust.processes import kill_tree


@dataclass(frozen=True)
class Job:
    course: Course
    place: str
    key: str
    cells: list[Cell]
    languages: list[str]
    folder: Path
    """Empty, and inside the course: the cells run here."""
    result: Path


def execute(
    course: Course, chapters: list[Chapter], meanwhile: Callable[[], object] = lambda: None
) -> dict[str, Execution]:
    """Calls `meanwhile` while the cells run, if any do."""
    return _execute(course, chapters, course.build / "executions", {}, meanwhile)


def execute_against(course: Course, chapters: list[Chapter], records: Path) -> None:
    """Runs every chapter on other records, and keeps nothing."""
    with TemporaryDirectory() as cache:
        _execute(course, chapters, Path(cache), {"TORCH2RUST_RECORDS": str(records)}, lambda: None)


def _key(chapter: Chapter) -> str:
    cells = [(cell.name, cell.source) for cell in chapter.cells]
    return digest([cells, list(chapter.pages), tooling_digest()])


def _execute(
    course: Course,
    chapters: list[Chapter],
    cache: Path,
    env: dict[str, str],
    meanwhile: Callable[[], object],
) -> dict[str, Execution]:
    done, due = {}, {}
    for chapter in chapters:
        path = cache / f"{chapter.name}.json"
        stored = Execution.load(path) if chapter.cells else Execution(_key(chapter))
        if stored and stored.stands(_key(chapter), course.root):
            done[chapter.name] = stored
        else:
            path.unlink(missing_ok=True)
            due[path] = chapter
    if due:
        _run_worker(course, due, env, meanwhile)
    problems = Problems()
    for path, chapter in due.items():
        place = chapter.pages["zh"].place
        died = Execution("", error=f"{place}: Python died. Look above, or check free memory.")
        done[chapter.name] = Execution.load(path) or died
        if done[chapter.name].error:
            problems.add(done[chapter.name].error)
    problems.raise_any()
    return done


def _run_worker(
    course: Course, due: dict[Path, Chapter], env: dict[str, str], meanwhile: Callable[[], object]
) -> None:
    course.build.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=course.build, prefix="run-") as scratch:
        jobs = [
            Job(course, c.pages["zh"].place, _key(c), c.cells, [*c.pages], Path(scratch, str(n)), p)
            for n, (p, c) in enumerate(due.items())
        ]
        Path(scratch, "jobs").write_bytes(pickle.dumps(jobs))
        worker = subprocess.Popen(
            [sys.executable, "-X", "utf8", "-m", "torch2rust.chapters.worker", "jobs"],
            cwd=scratch,
            env={**os.environ, **env},
            stdin=subprocess.DEVNULL,
        )
        try:
            meanwhile()
            worker.wait()
        finally:
            if worker.poll() is None:
                kill_tree(worker.pid)
                worker.wait()
