"""The folder of records, and whether each still speaks for its snippet."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from torch2rust.course import DEVICES, Course, per_look
from torch2rust.errors import BookError, Problems
from torch2rust.records.record import DamagedError, NewerFormatError, Record, load
from torch2rust.snippets.chapter_file import all_snippets
from torch2rust.snippets.fingerprint import fingerprint
from torch2rust.snippets.program import Snippet

_PART_NAMES = {
    "source": "its source",
    "library": "library code that it uses",
    "inputs": "one of its inputs",
    "framework": "its framework's version, features or flags",
}


@dataclass(frozen=True)
class Found:
    state: Literal["fresh", "stale", "missing", "damaged"]
    record: Record | None = None
    """Given only when fresh."""
    problem: str = ""


def record_path(folder: Path, snippet: Snippet, device: str) -> Path:
    return folder / f"{snippet.id}.{device}.json"


def _load(course: Course, path: Path) -> Record:
    try:
        return load(path)
    except NewerFormatError as error:
        raise NewerFormatError(f"{course.show(path)} {error}") from None


@per_look
def look_up(course: Course, snippet: Snippet, device: str) -> Found:
    path = record_path(course.records, snippet, device)
    place = f"rust_snippets/{snippet.program.path}"
    mend = "Run `make record`." if device == "cpu" else f"Run `make record DEVICE={device}`."
    try:
        # Opened even when absent, so that a chapter is known to depend on its absence.
        path.open("rb").close()
    except FileNotFoundError:
        return Found("missing", problem=f"{place}: {snippet.id} has no {device} record. {mend}")
    try:
        record = _load(course, path)
        if record.provenance.device != device:
            raise DamagedError(f"was made on the device {record.provenance.device}")
    except DamagedError as error:
        return Found("damaged", problem=f"{course.show(path)} {error}. {mend}")
    current = fingerprint(course, snippet.program)
    changed = [said for p, said in _PART_NAMES.items() if record.fingerprint.get(p) != current[p]]
    if device == "cpu" and not record.meets(snippet.expected):
        changed.append("how it must end")
    if changed:
        problem = f"{place}: the record of {snippet.id} is stale: {' and '.join(changed)} changed."
        return Found("stale", problem=f"{problem} {mend}")
    return Found("fresh", record)


def cpu_record(course: Course, snippet: Snippet) -> Record:
    found = look_up(course, snippet, "cpu")
    if found.record is None:
        raise BookError(found.problem)
    return found.record


def orphans(course: Course, snippets: list[Snippet]) -> list[Path]:
    owned = {record_path(course.records, s, d) for s in snippets for d in DEVICES[s.framework]}
    patterns = [
        f"{f}/*/[!.]*.{device}.json" for f, devices in DEVICES.items() for device in devices
    ]
    found = sorted({path for pattern in patterns for path in course.records.glob(pattern)} - owned)
    for path in found:
        with suppress(DamagedError):
            _load(course, path)  # One of a newer format is not ours to judge.
    return found


def check_records(course: Course) -> None:
    """Raises unless every snippet has a fresh CPU record, and every record is whole and owned."""
    problems, snippets = Problems(), all_snippets(course)
    for snippet in snippets:
        for device in DEVICES[snippet.framework]:
            with problems.collect():
                found = look_up(course, snippet, device)
                if found.state == "damaged" or (device == "cpu" and found.state != "fresh"):
                    problems.add(found.problem)
    for path in orphans(course, snippets):
        problems.add(
            f"{course.show(path)} is orphaned: no snippet has its name. "
            "Run `make record`, which removes it."
        )
    problems.raise_any()
