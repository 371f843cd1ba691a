"""`torch2rust verify`: shows that the stored records are what this machine gets too."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import safetensors

from torch2rust.chapters.executor import execute_against
from torch2rust.chapters.source import read_book
from torch2rust.course import Course
from torch2rust.errors import Problems
from torch2rust.records.record import Record, load
from torch2rust.records.recorder import record_into, select
from torch2rust.records.store import check_records, record_path
from torch2rust.runner.run import Runner
from torch2rust.snippets.chapter_file import all_snippets


def verify(course: Course, names: Sequence[str], *, time_limit: float) -> None:
    with TemporaryDirectory(prefix="torch2rust-verify-") as scratch:
        folder = Path(scratch) / "recorded"
        with course.lock():
            check_records(course)
            shutil.copytree(course.records, folder)
        snippets = select(all_snippets(course), names)
        paths = {snippet.id: record_path(folder, snippet, "cpu") for snippet in snippets}
        stored = {name: outline(load(path)) for name, path in paths.items()}
        record_into(folder, snippets, Runner(course, "cpu", time_limit))
        problems = Problems()
        for name, path in paths.items():
            then, now = stored[name], outline(load(path))
            for key in sorted(then.keys() | now.keys()):
                if then.get(key) != now.get(key):
                    problems.add(
                        f"{name}: {key} is {then.get(key, 'absent')} in the record, but "
                        f"{now.get(key, 'absent')} here. Find the cause, then run "
                        f"`torch2rust record --force {name}`."
                    )
        problems.raise_any()
        execute_against(course, read_book(course), folder)
    print(f"{len(snippets)} snippets ran again here, and every claim holds on their outputs")


def outline(record: Record) -> dict[str, str]:
    """What must not differ between machines."""
    tensors = safetensors.deserialize(record.tensors) if record.tensors else []
    return {
        "the outcome": " ".join([record.outcome, *record.error_codes]),
        **{f"`{name}`": "a value" for name in record.values},
        **{f"`{name}`": "an error" for name in record.errors},
        **{f"`{name}`": f"{tensor['dtype']} {tensor['shape']}" for name, tensor in tensors},
    }
