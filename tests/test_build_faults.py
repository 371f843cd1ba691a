"""Each fault stops the build, every time, with a message that names the place and the mend."""

import shutil

import pytest
from minicourse import ENGLISH, PAGE, RECORD, RECORDS, RUST, MiniCourse


def swap(name, old, new):
    return lambda mini: mini.replace(name, old, new)


def add(name, text):
    return lambda mini: mini.append(name, text)


def truncate(pattern):
    def make(mini):
        [path] = (mini.root / RECORDS).glob(pattern)
        path.write_bytes(path.read_bytes()[:-9])

    return make


LOCKED = 'name = "candle-core"\nversion = "0.11.1"'
STALE = ["candle/demo/double is stale", "make record"]
FAULTS = {
    "a cell raises": (
        swap(PAGE, "within = ", "within = 1 / 0 + "),
        [f"{PAGE}:10", "mend the cell check", "ZeroDivisionError"],
    ),
    "a cell kills Python": (
        swap(PAGE, "expected = ", "import os; os._exit(3); expected = "),
        [PAGE, "Python died"],
    ),
    "a claim is false": (
        swap(PAGE, "seed=1) * 2", "seed=1) * 2.001"),
        [f"{PAGE}:11", "claim in the cell check is false", "6 of 6 elements", "Find the cause"],
    ),
    "the snippet changed": (swap(RUST, "* factor", "/ factor"), [*STALE, "its source", RUST]),
    "its input changed": (
        swap("rust_snippets/fixtures/factor.txt", "2", "3"),
        [*STALE, "one of its inputs"],
    ),
    "its library changed": (
        swap("rust_snippets/candle/src/inputs.rs", "seed)", "seed + 1)"),
        [*STALE, "library code"],
    ),
    "its framework changed": (
        swap("rust_snippets/Cargo.lock", LOCKED, LOCKED.replace("11.1", "11.2")),
        [*STALE, "framework's version"],
    ),
    "it must now end otherwise": (
        swap(RUST, "    double,", '    double: panic("no"),'),
        [*STALE, "how it must end"],
    ),
    "a record is missing": (
        lambda mini: (mini.root / RECORD).unlink(),
        ["candle/demo/double has no cpu record", "make record"],
    ),
    "a record is orphaned": (
        lambda mini: mini.write(f"{RECORDS}/gone.cpu.json", mini.read(RECORD)),
        ["gone.cpu.json is orphaned", "make record"],
    ),
    "a record is truncated": (truncate("double.cpu.json"), [RECORD, "truncated", "make record"]),
    "its tensors are truncated": (truncate("*.safetensors"), [RECORD, "truncated", "make record"]),
    "a record is of a newer format": (
        swap(RECORD, '"format": 1', '"format": 2'),
        [RECORD, "has format 2", "git pull"],
    ),
    "a record is passed off as Metal's": (
        lambda mini: mini.write(
            f"{RECORDS}/markup.metal.json", mini.read(f"{RECORDS}/markup.cpu.json")
        ),
        ["markup.metal.json was made on the device cpu", "make record DEVICE=metal"],
    ),
    "an anchor is missing": (
        swap(RUST, "// ANCHOR_END: double", ""),
        [f"{PAGE}:18", "anchor double is missing", RUST, "// ANCHOR_END: double"],
    ),
    "an anchor is ambiguous": (
        add(RUST, "// ANCHOR: double\n"),
        [f"{PAGE}:18", "anchor double is ambiguous", "Rename one"],
    ),
    "a glue key is missing": (
        swap(ENGLISH, "`label`", "`lable`"),
        [f"{ENGLISH}:7", "glue key lable is missing", "Call glue("],
    ),
    "a glue key is ambiguous": (
        swap(PAGE, "glue(label=", "glue(label=1); glue(label="),
        [f"{PAGE}:16", "glue key label is ambiguous", "Rename one"],
    ),
    "a reference is missing": (
        swap(PAGE, "#other", "#nowhere"),
        [f"{PAGE}:16", "#nowhere is missing", "(nowhere)="],
    ),
    "a reference is ambiguous": (
        add(PAGE, "\n(other)=\n## 又一个\n"),
        ["book/zh/part/other.md:1", "label other is ambiguous", PAGE, "Rename one"],
    ),
    "only Sphinx sees the missing reference": (
        add(PAGE, "\n{doc}`nowhere`\n"),
        ["demo.md:21", "nowhere", "Mend each"],
    ),
    "Rust is pasted": (add(PAGE, "\n```rust\nlet x = 1;\n```\n"), [f"{PAGE}:21", "{listing}"]),
    "Rust is hidden from the compiler": (
        add(RUST, "#[cfg(false)]\nfn unseen() {}\n"),
        [f"{RUST}:26", "nothing compiles this code"],
    ),
    "a cell is inside a box": (
        add(PAGE, "\n:::{note}\n```{code-cell} python\n:name: lost\n1\n```\n:::\n"),
        [f"{PAGE}:24", "Move it out"],
    ),
    "the English page misses a cell": (
        swap(ENGLISH, "```{cell} check\n```", ""),
        [ENGLISH, "in this order: check"],
    ),
    "a page is not in the contents": (
        lambda mini: mini.write("book/zh/part/new.md", "# 新\n"),
        ["book/zh/part/new.md", "`- file: part/new`"],
    ),
    "a page is not UTF-8": (
        lambda mini: (mini.root / PAGE).write_bytes(mini.read(PAGE).encode("gbk")),
        ["demo.md is not UTF-8", "Save it as UTF-8"],
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_stops_every_build_until_it_is_mended(mini: MiniCourse, built: MiniCourse, fault):
    make, fragments = FAULTS[fault]
    make(mini)
    for _ in range(2):
        message = mini.fails("build")
        assert [fragment for fragment in fragments if fragment not in message] == [], message
    for folder in ("book", "rust_snippets"):
        shutil.rmtree(mini.root / folder)
        shutil.copytree(built.root / folder, mini.root / folder)
    mini.passes("build")
    assert "标签是 plain" in mini.html()


def test_a_chapter_that_hangs_is_stopped(mini: MiniCourse):
    mini.replace(PAGE, "expected = ", "while True: pass\nexpected = ")
    assert f"{PAGE}: its cells were stopped at the limit of 1 s" in mini.fails(
        "build", TORCH2RUST_CHAPTER_TIMEOUT="1"
    )


def test_jupyter_book_makes_the_same_checks_and_both_editions(mini: MiniCourse):
    shutil.rmtree(mini.root / "_build")
    command = ("build", ".")
    mini.passes(*command, program="jupyter-book")
    assert "The label is plain" in mini.html("en/part/demo")
    mini.replace(RUST, "* factor", "/ factor")
    for _ in range(2):
        process = mini.start(*command, program="jupyter-book")
        assert "candle/demo/double is stale" in process.communicate()[0]
        assert process.returncode != 0
