"""Finds Rust, and says what is missing when it cannot be used."""

import os
import shutil
import subprocess

from torch2rust.course import Course
from torch2rust.errors import BookError
from torch2rust.files import read_toml

_STILL_WORKS = "`make book` and the notebooks need no Rust, and still work."
# What would change the compiled code or what it prints.
_IGNORED = ("RUSTFLAGS", "RUSTC_BOOTSTRAP", "CARGO_PROFILE_", "CARGO_BUILD_RUSTFLAGS", "RUST_LOG")
_IGNORED_TOO = ("BURN_", "CANDLE_", "PROBE_")


def environment() -> dict[str, str]:
    kept = {k: v for k, v in os.environ.items() if not k.startswith(_IGNORED + _IGNORED_TOO)}
    kept.pop("CARGO_BUILD_TARGET", None)
    if target := kept.get("CARGO_TARGET_DIR"):
        kept["CARGO_TARGET_DIR"] = os.path.abspath(target)
    # Set though empty, it also overrides the flags in the caller's cargo configuration.
    return kept | {"CARGO_ENCODED_RUSTFLAGS": "", "CARGO_TERM_COLOR": "never"}


def rustc_version(course: Course) -> str:
    needed = read_toml(course.rust / "Cargo.toml")["workspace"]["package"]["rust-version"]
    if not (shutil.which("cargo") and shutil.which("rustc")):
        raise BookError(
            f"cargo is not on PATH. Running snippets needs Rust {needed} or newer, from "
            f"https://rustup.rs. {_STILL_WORKS}"
        )
    asked = subprocess.run(
        ["rustc", "--version"], cwd=course.rust, capture_output=True, encoding="utf-8"
    )
    if asked.returncode:
        raise BookError(
            f"rustc does not start: {asked.stderr.strip()}\n"
            f"Try `rustup default stable`. {_STILL_WORKS}"
        )
    version = asked.stdout.split()[1]
    if _numbers(version) < _numbers(needed):
        raise BookError(
            f"Running snippets needs Rust {needed} or newer; this is {version}. "
            f"Run `rustup update`. {_STILL_WORKS}"
        )
    return version


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.partition("-")[0].split(".")]
