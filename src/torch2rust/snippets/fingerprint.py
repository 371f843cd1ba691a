"""Everything that decides a program's output, hashed in four named parts."""

from pathlib import Path
from typing import Any

from torch2rust import models
from torch2rust.course import Course
from torch2rust.errors import BookError
from torch2rust.files import digest, file_sha256, read_text, read_toml
from torch2rust.snippets.chapter_file import ANCHOR_LINE
from torch2rust.snippets.library import library_sources, probe_sources
from torch2rust.snippets.program import Program
from torch2rust.snippets.syntax import mentions

RUN_SETTINGS = {
    "RAYON_NUM_THREADS": "2",
    "CANDLE_NUM_THREADS": "2",
    "RUST_BACKTRACE": "0",
    "RUST_LIB_BACKTRACE": "0",
}
# Outside a framework's own crates, these do its arithmetic.
_KERNEL_CRATES = ("gemm", "half", "libm")
_TEXT_SUFFIXES = (".csv", ".json", ".txt")


def fingerprint(course: Course, program: Program) -> dict[str, str]:
    library = library_sources(course, program)
    probe = probe_sources(course, program.framework)
    return {
        "source": digest([_code(program.source), program.expand]),
        "library": digest([{n: _code(s) for n, s in files.items()} for files in (library, probe)]),
        "inputs": digest([_input_digest(course, *found) for found in inputs(course, program)]),
        "framework": digest(_framework(course, program)),
    }


def inputs(course: Course, program: Program) -> list[tuple[str, str]]:
    """Each `(kind, name)` of model, data set or fixture that the program can open."""
    return sorted({found for s in _sources(course, program) for found in mentions(s).inputs})


def fixture_path(course: Course, name: str) -> Path:
    path = course.fixtures / name
    if not path.is_file():
        raise BookError(f"The fixture {course.show(path)} is missing. Restore it with git.")
    return path


def crate_versions(course: Course, program: Program) -> dict[str, str]:
    """The locked version of each crate that the program names."""
    locked = _locked(course)
    return {name: locked[name][-1]["version"] for name in _dependencies(course, program)}


def _sources(course: Course, program: Program) -> list[str]:
    return [program.source, *library_sources(course, program).values()]


def _code(source: str) -> list[str]:
    lines = (line.rstrip() for line in source.split("\n"))
    return [line for line in lines if line and not ANCHOR_LINE.fullmatch(line)]


def _input_digest(course: Course, kind: str, name: str) -> list[str]:
    if kind != "fixture":
        pinned = models.pin(course, name)
        return [name, pinned.sha256]
    path = fixture_path(course, name)
    return [name, digest(read_text(path)) if path.suffix in _TEXT_SUFFIXES else file_sha256(path)]


def _dependencies(course: Course, program: Program) -> dict[str, Any]:
    """How the manifests ask for the framework, and for each other crate that the program names."""
    shared = read_toml(course.rust / "Cargo.toml")["workspace"]["dependencies"]
    own = read_toml(course.rust / program.framework / "Cargo.toml")["dependencies"]
    words = frozenset().union(*(mentions(s).words for s in _sources(course, program)))
    core = (program.framework, f"{program.framework}-core")
    return {
        name: [request, shared.get(name)]
        for name, request in own.items()
        if name != "probe" and (name in core or name.replace("-", "_") in words)
    }


def _locked(course: Course) -> dict[str, list[dict[str, Any]]]:
    packages: dict[str, list[dict[str, Any]]] = {}
    for package in read_toml(course.rust / "Cargo.lock")["package"]:
        packages.setdefault(package["name"], []).append(package)
    return packages


def _framework(course: Course, program: Program) -> dict[str, Any]:
    requests, locked = _dependencies(course, program), _locked(course)
    versions: dict[str, list[Any]] = {}
    pending = list(requests)
    while pending:
        name = pending.pop()
        packages = locked.get(name, [])
        versions[name] = [[p["version"], p.get("checksum", p.get("source"))] for p in packages]
        # Only the framework's own family: the rest of the lock moves with unrelated dependencies.
        below = {line.split()[0] for p in packages for line in p.get("dependencies", [])}
        family = (program.framework, *_KERNEL_CRATES)
        pending += [crate for crate in below if crate.startswith(family) and crate not in versions]
    workspace = read_toml(course.rust / "Cargo.toml")
    features = read_toml(course.rust / program.framework / "Cargo.toml")["features"]
    return {
        "requests": requests,
        "versions": versions,
        "features": [features.get("default"), features["runner"]],
        "patches": workspace.get("patch"),
        "edition": workspace["workspace"]["package"]["edition"],
        "profile": workspace["profile"]["dev"],
        "settings": RUN_SETTINGS,
    }
