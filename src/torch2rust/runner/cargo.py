"""Calls cargo, always in one way, so that each framework's dependencies compile once."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from torch2rust.course import FRAMEWORKS, Course
from torch2rust.errors import BookError
from torch2rust.files import locked
from torch2rust.runner.toolchain import environment, rustc_version
from torch2rust.snippets.program import Program


@dataclass(frozen=True)
class Compiled:
    executable: Path
    expansion: str


@dataclass(frozen=True)
class CompileErrors:
    codes: list[str]
    text: str


def target_folder(course: Course) -> Path:
    return Path(os.environ.get("CARGO_TARGET_DIR") or course.rust / "target").absolute()


def slot_path(course: Course) -> Path:
    """The file that `probe/slot.rs` includes."""
    return target_folder(course) / "slot" / "program.rs"


def _command(verb: str, framework: str, features: list[str]) -> list[str]:
    # `-p` and `--workspace` unify features differently, and each would compile everything again.
    return [
        "cargo",
        verb,
        "--locked",
        "-p",
        f"{framework}-book",
        f"--features={','.join(features)}",
    ]


def _environment(course: Course) -> dict[str, str]:
    places = {"CARGO_TARGET_DIR": str(target_folder(course)), "PROBE_CHECKOUT": str(course.root)}
    return environment() | places


def compile_program(
    course: Course, program: Program, device: str, folder: Path
) -> Compiled | CompileErrors:
    """Puts the executable in `folder`. Raises for any failure that is not the program's own."""
    slot, binary = slot_path(course), f"{program.framework}-snippet"
    features = ["runner"] if device == "cpu" else ["runner", device]
    command = [*_command("build", program.framework, features), "--bin", binary]
    env = _environment(course) | {"PROBE_PROGRAM": str(slot)}
    with locked(slot.with_suffix(".lock")):
        slot.write_bytes(program.source.encode())
        succeeded, messages, log = _build(command, course.rust, env)
        if succeeded:
            built = next(m["executable"] for m in messages if m.get("executable"))
            expansion = _expand(course, program, messages) if program.expand else ""
            return Compiled(Path(shutil.copy(built, folder)), expansion)
    errors = [
        (m["target"]["name"], m["message"])
        for m in messages
        if m["reason"] == "compiler-message" and m["message"]["level"] == "error"
    ]
    text = "".join(error["rendered"] for _, error in errors)
    # An error with no place in the source is the linker's or the disk's.
    if errors and all(target == binary and error["spans"] for target, error in errors):
        return CompileErrors(sorted({e["code"]["code"] for _, e in errors if e["code"]}), text)
    if errors:
        raise BookError(f"The {program.framework} library does not build. Mend this:\n{text}")
    needs = {"metal": " Metal needs a Mac.", "cuda": " CUDA needs nvcc."}.get(device, "")
    raise BookError(
        f"cargo cannot build {program.framework} for {device}:\n{log}\nThe first build downloads "
        f"crates, so it needs a network or a mirror in cargo's configuration.{needs} "
        "No record was lost; `make book` and the notebooks need no Rust, and still work."
    )


def _build(
    command: list[str], cwd: Path, env: dict[str, str]
) -> tuple[bool, list[dict[str, Any]], str]:
    log = []
    with TemporaryFile() as stdout:
        with subprocess.Popen(
            [*command, "--message-format=json"],
            cwd=cwd,
            env=env,
            stdout=stdout,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        ) as cargo:
            for line in cargo.stderr or ():
                if not line.lstrip().startswith(("Compiling", "Download", "Updating", "Blocking")):
                    log.append(line)
                elif str(cwd) not in line:  # Progress of the long first build; ours is instant.
                    print(line, end="", file=sys.stderr)
        stdout.seek(0)
        messages = [json.loads(line) for line in stdout if line.startswith(b"{")]
    return cargo.returncode == 0, messages, "".join(log[-25:]).rstrip()


def _expand(course: Course, program: Program, messages: list[dict[str, Any]]) -> str:
    # rustc itself, on the libraries just built: under cargo, RUSTC_BOOTSTRAP would rebuild them.
    command = ["rustc", "--edition=2024", "-Zunpretty=expanded", str(slot_path(course))]
    command += ["-L", f"dependency={target_folder(course) / 'debug' / 'deps'}"]
    for message in messages:
        name = message.get("target", {}).get("name", "")
        if message["reason"] == "compiler-artifact" and name.startswith(
            (program.framework, "probe")
        ):
            libraries = [file for file in message["filenames"] if file.endswith(".rlib")]
            command += [f"--extern={name}={library}" for library in libraries]
    text = ""
    for step in (command, ["rustfmt", "--edition=2024", "--config=max_width=84"]):
        env = environment() | {"RUSTC_BOOTSTRAP": "1"}
        done = subprocess.run(
            step, input=text, cwd=course.rust, env=env, capture_output=True, encoding="utf-8"
        )
        if done.returncode:
            raise BookError(f"{step[0]} cannot expand {program.path}. Mend this:\n{done.stderr}")
        text = done.stdout
    return text


def check_workspace(course: Course) -> None:
    """rustfmt, clippy and the libraries' tests."""
    rustc_version(course)
    env = _environment(course)
    # clippy as a wrapper of `build`: `cargo clippy` would compile every dependency a second time.
    clippy = env | {"RUSTC_WORKSPACE_WRAPPER": "clippy-driver", "CLIPPY_ARGS": "-Dwarnings"}
    steps = [(["cargo", "fmt", "--all", "--check"], env)]
    for framework in FRAMEWORKS:
        steps += [
            ([*_command("build", framework, []), "--all-targets"], clippy),
            ([*_command("test", framework, []), "-p", "probe", "--lib"], env),
        ]
    for command, step_env in steps:
        if subprocess.run(command, cwd=course.rust, env=step_env).returncode:
            raise BookError(f"`{' '.join(command)}` failed in rust_snippets. Mend what it shows.")
