"""What stales a record, and what does not."""

import pytest
from minicourse import RUST, MiniCourse

from torch2rust.records.store import look_up
from torch2rust.snippets.chapter_file import find_snippet
from torch2rust.snippets.fingerprint import fingerprint
from torch2rust.snippets.mentions import mentions

LIB = "rust_snippets/candle/src"
WORKSPACE = "rust_snippets/Cargo.toml"


def state(mini: MiniCourse) -> str:
    course = mini.course
    return look_up(course, find_snippet(course, "candle/demo/double"), "cpu").state


def add_module(mini: MiniCourse) -> None:
    mini.append(f"{LIB}/lib.rs", "pub mod factor;\n")  # Also the name of a variable in the snippet.
    mini.write(f"{LIB}/factor.rs", "pub fn new() {}\n")


def add_dependency(mini: MiniCourse) -> None:
    mini.replace("rust_snippets/candle/Cargo.toml", "[dependencies]", '[dependencies]\nextra = "1"')
    mini.append("rust_snippets/Cargo.lock", '\n[[package]]\nname = "extra"\nversion = "1.0.0"\n')


HARMLESS = {
    "a new snippet": lambda mini: mini.add_snippet("extra", "let x = 1;"),
    "an edit of another snippet": lambda mini: mini.replace(RUST, "window.ran", "window.other"),
    "a new anchor": lambda mini: mini.replace(RUST, "use candle_c", "// ANCHOR: a\nuse candle_c"),
    "a new module": add_module,
    "an unused module": lambda mini: mini.append(f"{LIB}/mlp.rs", "pub fn more() {}\n"),
    "a unit test": lambda mini: mini.append(f"{LIB}/inputs.rs", "#[cfg(test)]\nmod tests {\n}\n"),
    "an unrelated dependency": add_dependency,
    "the other framework": lambda mini: mini.replace(WORKSPACE, '"rayon", ', ""),
    "CRLF in a fixture": lambda mini: (mini.course.fixtures / "factor.txt").write_bytes(b"2\r\n"),
}
STALING = {
    "shared code": lambda mini: mini.replace(RUST, "use candle_c", "use std::fs;\nuse candle_c"),
    "probe": lambda mini: mini.replace("rust_snippets/probe/src/inputs.rs", "7919", "7907"),
    "the profile": lambda mini: mini.replace(WORKSPACE, "opt-level = 3", "opt-level = 2"),
    "a feature": lambda mini: mini.replace(
        WORKSPACE, 'core = "=0.11.1"', 'core = { version = "=0.11.1", features = ["mkl"] }'
    ),
    "a kernel crate": lambda mini: mini.replace(
        "rust_snippets/Cargo.lock",
        'name = "gemm-f32"\nversion = "',
        'name = "gemm-f32"\nversion = "1',
    ),
}


@pytest.mark.parametrize("change", [*HARMLESS, *STALING])
def test_only_what_can_change_the_output_stales_a_record(mini: MiniCourse, change):
    (HARMLESS | STALING)[change](mini)
    assert state(mini) == ("fresh" if change in HARMLESS else "stale")


def test_a_module_used_through_another_counts(mini: MiniCourse):
    add_module(mini)
    mini.append(f"{LIB}/inputs.rs", "pub use crate::factor::new;\n")
    mini.passes("record", "double")
    mini.append(f"{LIB}/factor.rs", "pub fn more() {}\n")
    assert state(mini) == "stale"


def test_a_file_that_both_libraries_share_counts(mini: MiniCourse):
    mini.add_snippet("audits", "let _ = candle_book::audit::Verdict::Agrees;")
    program = find_snippet(mini.course, "candle/demo/audits").program
    before = fingerprint(mini.course, program)
    mini.append("rust_snippets/common/finding.rs", "pub fn more() {}\n")
    assert fingerprint(mini.course, program)["library"] != before["library"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("use burn_book::{a::{x, y}, b};", {"a", "b"}),
        ('println!("{}", crate::a::x()); // crate::b', {"a"}),
        ('let url = "//"; super::b::x();', {"b"}),
        ("pub(crate) fn a() {}", set()),
        ("use burn_book::*; a::x();", {"a", "x"}),
        ("use burn_book as lib; lib::b::y();", {"b", "y"}),
    ],
)
def test_every_way_to_name_a_module_is_seen(source, expected):
    assert mentions(source).modules & {"a", "b", "x", "y"} == expected
