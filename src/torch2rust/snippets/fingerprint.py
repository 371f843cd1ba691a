"""Everything that decides a program's output, hashed in four named parts."""

from pathlib import Path
from typing import Any

from torch2rust import models
from torch2rust.course import Course, per_look
from torch2rust.errors import BookError
from torch2rust.files import digest, file_sha256, read_text, read_toml
from torch2rust.snippets.chapter_file import ANCHOR_LINE
from torch2rust.snippets.library import library_sources, named_modules, probe_sources
from torch2rust.snippets.mentions import Mentions, mentions
from torch2rust.snippets.program import Program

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
    return {
        "source": digest([_code(program.source), program.expand]),
        "library": _library_digest(course, program.framework, named_modules(course, program)),
        "inputs": digest([_input_digest(course, *found) for found in inputs(course, program)]),
        "framework": _framework_digest(course, program.framework, _crates(course, program)),
    }


def inputs(course: Course, program: Program) -> list[tuple[str, str]]:
    """The `(kind, name)` of each model, data set and fixture that the program can open."""
    return sorted({found for named in _mentions(course, program) for found in named.inputs})


def fixture_path(course: Course, name: str) -> Path:
    path = course.fixtures / name
    if not path.is_file():
        raise BookError(f"The fixture {course.show(path)} is missing. Restore it with git.")
    return path


def crate_versions(course: Course, program: Program) -> dict[str, str]:
    """The locked version of each crate that the program names."""
    return {name: _locked(course)[name][-1]["version"] for name in _crates(course, program)}


def _mentions(course: Course, program: Program) -> list[Mentions]:
    library = library_sources(course, program.framework, named_modules(course, program))
    return [mentions(source) for source in (program.source, *library.values())]


def _code(source: str) -> list[str]:
    lines = filter(None, map(str.rstrip, source.split("\n")))
    return [line for line in lines if "ANCHOR" not in line or not ANCHOR_LINE.fullmatch(line)]


@per_look
def _library_digest(course: Course, framework: str, named: frozenset[str]) -> str:
    crates = library_sources(course, framework, named), probe_sources(course, framework)
    return digest([{name: _code(source) for name, source in files.items()} for files in crates])


@per_look
def _input_digest(course: Course, kind: str, name: str) -> list[str]:
    if kind != "fixture":
        return [name, models.pin(course, name).sha256]
    path = fixture_path(course, name)
    return [name, digest(read_text(path)) if path.suffix in _TEXT_SUFFIXES else file_sha256(path)]


@per_look
def _manifest(course: Course, folder: str = ".") -> dict[str, Any]:
    return read_toml(course.rust / folder / "Cargo.toml")


def _crates(course: Course, program: Program) -> tuple[str, ...]:
    """The framework, and each other dependency that the program names."""
    found = _mentions(course, program)
    core = (program.framework, f"{program.framework}-core")
    return tuple(
        name
        for name in _manifest(course, program.framework)["dependencies"]
        if name != "probe"
        and (name in core or any(name.replace("-", "_") in named.words for named in found))
    )


@per_look
def _locked(course: Course) -> dict[str, list[dict[str, Any]]]:
    packages: dict[str, list[dict[str, Any]]] = {}
    for package in read_toml(course.rust / "Cargo.lock")["package"]:
        packages.setdefault(package["name"], []).append(package)
    return packages


@per_look
def _framework_digest(course: Course, framework: str, crates: tuple[str, ...]) -> str:
    versions: dict[str, list[Any]] = {}
    pending = list(crates)
    while pending:
        name = pending.pop()
        packages = _locked(course).get(name, [])
        versions[name] = [[p["version"], p.get("checksum", p.get("source"))] for p in packages]
        # Only the framework's own family: the rest of the lock moves with unrelated dependencies.
        below = {line.split()[0] for p in packages for line in p.get("dependencies", [])}
        family = (framework, *_KERNEL_CRATES)
        pending += [crate for crate in below if crate.startswith(family) and crate not in versions]
    workspace, own = _manifest(course), _manifest(course, framework)
    shared = workspace["workspace"]["dependencies"]
    return digest(
        {
            "requests": {name: [own["dependencies"][name], shared.get(name)] for name in crates},
            "versions": versions,
            "features": [own["features"].get("default"), own["features"]["runner"]],
            "patches": workspace.get("patch"),
            "edition": workspace["workspace"]["package"]["edition"],
            "profile": workspace["profile"]["dev"],
            "settings": RUN_SETTINGS,
        }
    )
