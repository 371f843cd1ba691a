"""`torch2rust record`: runs the snippets whose record is missing or stale."""

from collections.abc import Sequence
from pathlib import Path

from torch2rust.course import DEVICES, Course
from torch2rust.errors import BookError, Problems
from torch2rust.records.record import Record, save, tensor_files
from torch2rust.records.store import look_up, orphans, record_path
from torch2rust.runner.run import ProgramError, Runner
from torch2rust.snippets.chapter_file import all_snippets
from torch2rust.snippets.program import Snippet


def select(snippets: list[Snippet], names: Sequence[str]) -> list[Snippet]:
    """A name is a framework, a chapter, a function, or a run of them such as `burn/chapter`."""
    chosen = set()
    for name in names:
        matches = {s.id for s in snippets if f"/{name}/" in f"/{s.id}/"}
        if not matches:
            chapters = sorted({s.id.split("/")[1] for s in snippets})
            raise BookError(f"No snippet matches {name!r}. The chapters: {', '.join(chapters)}.")
        chosen |= matches
    return [s for s in snippets if s.id in chosen or not names]


def record(
    course: Course, names: Sequence[str], device: str, *, force: bool, time_limit: float
) -> None:
    with course.lock():
        snippets = all_snippets(course)
        wanted = [s for s in select(snippets, names) if device in DEVICES[s.framework]]
        due = [s for s in wanted if look_up(course, s, device).state != "fresh" or force]
        record_into(course.records, due, Runner(course, device, time_limit))
        # Only after a whole, successful run: a half-made rename must not cost a record.
        for path in [] if names else orphans(course, snippets):
            for file in (path, *tensor_files(path)):
                file.unlink()
            print(f"removed {course.show(path)}: its snippet is gone")
    print(f"{len(due)} recorded, {len(wanted) - len(due)} already fresh ({device})")


def record_into(folder: Path, snippets: list[Snippet], runner: Runner) -> None:
    """One snippet's failure stops no other, and leaves its old record as it was."""
    problems = Problems()
    for number, snippet in enumerate(snippets, 1):
        print(f"[{number}/{len(snippets)}] {snippet.id}", flush=True)
        try:
            made = runner.run(snippet.program)
            _require_expected(snippet, made)
        except ProgramError as error:
            problems.add(f"rust_snippets/{snippet.program.path}: {snippet.id} {error}")
        else:
            save(made, record_path(folder, snippet, runner.device))
    problems.raise_any()


def _require_expected(snippet: Snippet, made: Record) -> None:
    # A GPU may lack an operation. Its real error is worth keeping, and tables show it.
    gpu_ran_it = made.provenance.device != "cpu" and made.outcome != "compile_error"
    if not (made.meets(snippet.expected) or gpu_ran_it):
        ended = made.outcome + (f"({', '.join(made.error_codes)})" if made.error_codes else "")
        raise ProgramError(
            f"must end as {snippet.expected}, but ended as {ended}. Mend the code, or its entry "
            f"in probe::snippets!.\n{made.stderr}"
        )
