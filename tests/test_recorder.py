"""`record` and `verify`, on real cargo runs."""

import json
import os
import shutil
import time

import psutil
import pytest
from minicourse import REAL, RECORD, RECORDS, RUST, MiniCourse

from torch2rust.processes import kill_tree
from torch2rust.records import record as format_


def stored(mini: MiniCourse, name: str) -> format_.Record:
    return format_.load(mini.root / RECORDS / f"{name}.cpu.json")


def test_fresh_records_are_left_alone_and_need_no_rust(mini: MiniCourse, tmp_path):
    before = mini.snapshot()
    assert "0 recorded, 2 already fresh" in mini.passes("record", PATH=str(tmp_path))
    assert mini.snapshot() == before


def test_every_outcome_is_recorded_with_no_path_of_this_machine(mini: MiniCourse):
    mini.add_snippet(
        'errs: error("shape mismatch")', "(formula(2, 1, device)? + formula(3, 1, device)?)?;"
    )
    mini.add_snippet(
        'panics: panic("no unary")',
        "formula(2, 1, device)?.to_dtype(candle_core::DType::U8)?.neg()?;",
    )
    mini.add_snippet("moved: compile_error(E0382)", "let a = String::new(); drop(a); drop(a);")
    mini.add_snippet("tries", 'probe::attempt("bad", || Ok(formula(2, 1, device)?.t()?));')
    mini.passes("record", RUST_BACKTRACE="full", RUSTFLAGS="--no-such-flag")
    outcomes = [stored(mini, name).outcome for name in ("errs", "panics", "moved", "tries")]
    assert outcomes == ["error", "panic", "compile_error", "ran"]
    assert "panicked at candle-core-0.11.1/src/" in stored(mini, "panics").stderr
    assert "rank" in stored(mini, "tries").errors["bad"]
    line = mini.read(RUST).split("\n").index("let a = String::new(); drop(a); drop(a);") + 1
    assert f"--> candle/examples/demo.rs:{line}:" in stored(mini, "moved").stderr
    everything = "".join(path.read_text("utf-8") for path in (mini.root / RECORDS).glob("*.json"))
    for noise in (str(mini.root), os.environ["CARGO_TARGET_DIR"], "registry", "backtrace"):
        assert noise not in everything


NEVER_RECORDED = {
    "it runs, and must panic": ('bad: panic("x")', "", "but ended as ran"),
    "it panics with other words": ('bad: panic("this")', 'panic!("that");', "must end as panic"),
    "another error code": ("bad: compile_error(E0382)", "let _: u8 = ();", "compile_error(E0308)"),
    "it hangs": ("bad", "loop {}", "stopped at the limit of 1 s"),
    "it floods": ("bad", 'loop { println!("{:999}", 1); }', "printed more than the limit"),
    "it aborts": ('bad: panic("x")', 'eprintln!("x"); std::process::abort();', "did not finish"),
    "it fakes a panic": (
        'bad: panic("x")',
        'eprintln!("x"); std::process::exit(101);',
        "did not finish",
    ),
    "the disk is full": (
        'bad: error("space")',
        'Err("No space left on device (os error 28)")?;',
        "did not finish",
    ),
    "an input is hidden": ("bad", 'probe::fixture(&"factor.txt"[..]);', "did not see this input"),
    "NaN is sent as JSON": ("bad", 'probe::value("x", f64::NAN);', "emit a tensor"),
    "a name is emitted twice": ("bad", 'probe::value("x", 1); probe::value("x", 2);', "twice"),
}


@pytest.mark.parametrize("case", NEVER_RECORDED)
def test_an_unexpected_end_leaves_no_record(mini: MiniCourse, case):
    entry, body, fragment = NEVER_RECORDED[case]
    mini.add_snippet(entry, body)
    before = mini.snapshot()
    message = mini.fails("record", "--timeout", "1")
    assert "candle/demo/bad" in message
    assert fragment in message
    assert mini.snapshot() == before


def test_a_broken_library_is_not_the_snippets_compile_error(mini: MiniCourse):
    mini.add_snippet("bad: compile_error(E0308)", "let _: u8 = ();")
    mini.append("rust_snippets/candle/src/mlp.rs", "const X: u8 = ();\n")
    assert "The candle library does not build" in mini.fails("record")


def test_a_killed_recording_leaves_the_old_records_and_no_lock(mini: MiniCourse, tmp_path):
    started, before, source = tmp_path / "started", mini.snapshot(), mini.read(RUST)
    hang = f'std::fs::write(r"{started}", "")?; std::thread::sleep(std::time::Duration::MAX);'
    mini.replace(RUST, 'println!("doubled");', hang)
    process = mini.start("record")
    while not started.exists():
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.05)
    kill_tree(process.pid)
    process.communicate()
    assert mini.snapshot() == before
    mini.write(RUST, source)
    assert "0 recorded" in mini.passes("record")


def test_a_hung_snippet_leaves_no_process(mini: MiniCourse, tmp_path):
    pid = tmp_path / "pid"
    mini.add_snippet("bad", f'std::fs::write(r"{pid}", std::process::id().to_string())?; loop {{}}')
    mini.fails("record", "--timeout", "1")
    assert not psutil.pid_exists(int(pid.read_text()))


def test_a_save_that_dies_midway_leaves_the_old_record_whole(mini: MiniCourse, monkeypatch):
    old, write = stored(mini, "double"), format_.write_atomically

    def die_on_json(path, content):
        if path.suffix == ".json":
            raise OSError("No space left on device")
        write(path, content)

    monkeypatch.setattr(format_, "write_atomically", die_on_json)
    with pytest.raises(OSError, match="No space"):
        format_.save(format_.Record(**vars(old) | {"tensors": b"new"}), mini.root / RECORD)
    assert stored(mini, "double") == old


def test_recordings_at_once_each_get_their_own_code(mini: MiniCourse, built, tmp_path):
    twin = MiniCourse(shutil.copytree(built.root, tmp_path / "twin"))
    for course, word in ((mini, "one"), (twin, "two")):
        course.append("rust_snippets/candle/src/inputs.rs", f'pub const WORD: &str = "{word}";\n')
        course.add_snippet("word", 'probe::value("word", candle_book::inputs::WORD);')
    processes = [course.start("record", "word") for course in (mini, twin, mini)]
    outputs = [process.communicate()[0] for process in processes]
    assert [process.returncode for process in processes] == [0, 0, 0], outputs
    assert [stored(course, "word").values["word"] for course in (mini, twin)] == ["one", "two"]


def test_record_mends_damage_and_orphans_but_spares_a_newer_format(mini: MiniCourse):
    whole = mini.read(RECORD)
    mini.write(f"{RECORDS}/gone.cpu.json", whole)
    mini.write(RECORD, whole[:50])
    assert "removed" in mini.passes("record")
    mini.passes("build")
    mini.replace(RECORD, '"format": 1', '"format": 2')
    assert "has format 2" in mini.fails("record", "--force")
    assert '"format": 2' in mini.read(RECORD)


def test_record_removes_nothing_but_its_own_orphans(mini: MiniCourse):
    mini.write(f"{RECORDS}/my notes.json", "{}")
    mini.passes("record")
    mini.write(f"{RECORDS}/later.cpu.json", '{"format": 2}')
    before = mini.snapshot()
    assert "later.cpu.json has format 2" in mini.fails("record")
    assert mini.snapshot() == before
    assert mini.read(f"{RECORDS}/my notes.json") == "{}"


def test_a_record_of_format_1_opens_whole():
    path = REAL.root / "tests/data/format_1/double.cpu.json"
    record, document = format_.load(path), json.loads(path.read_bytes())
    assert (record.values, record.stdout) == ({"label": "plain"}, "doubled\n")
    assert vars(record.provenance) == document["provenance"]
    assert record.tensors == format_.tensor_files(path)[0].read_bytes()


def test_without_cargo_it_says_what_still_works(mini: MiniCourse, tmp_path):
    message = mini.fails("record", "--force", PATH=str(tmp_path))
    assert "rustup.rs" in message
    assert "`make book` and the notebooks need no Rust" in message


def test_too_old_a_rust_is_named(mini: MiniCourse):
    mini.replace("rust_snippets/Cargo.toml", 'rust-version = "1.95"', 'rust-version = "1.999"')
    message = mini.fails("record", "--force")
    assert "needs Rust 1.999 or newer; this is 1." in message
    assert "rustup update" in message


def test_without_the_crates_or_a_network_it_says_so(mini: MiniCourse, tmp_path):
    message = mini.fails("record", "--force", CARGO_HOME=str(tmp_path), CARGO_NET_OFFLINE="true")
    assert "needs a network or a mirror" in message


def test_an_unknown_name_lists_the_chapters(mini: MiniCourse):
    assert "No snippet matches 'dmeo'. The chapters: demo." in mini.fails("record", "dmeo")


def test_verify_ignores_the_recording_machine_and_changes_nothing(mini: MiniCourse):
    mini.edit_json(RECORD, lambda record: record["provenance"].update(cpu="another"))
    before = mini.snapshot()
    mini.passes("verify")
    assert mini.snapshot() == before


def test_verify_notices_a_record_that_the_code_does_not_give(mini: MiniCourse):
    mini.edit_json(RECORD, lambda record: record["values"].update(invented=1))
    assert "`invented` is a value in the record, but absent here" in mini.fails("verify")


def test_verify_runs_the_claims_on_what_the_code_gives(mini: MiniCourse):
    honest = {path: path.read_bytes() for path in (mini.root / RECORDS).glob("*.safetensors")}
    tensors = json.loads(mini.read(RECORD))["tensors"]
    mini.replace(RUST, "* factor", "/ factor")
    mini.passes("record")
    mini.edit_json(RECORD, lambda record: record.update(tensors=tensors))
    for path, content in honest.items():
        path.write_bytes(content)
    mini.passes("build")
    assert "a claim in the cell check is false" in mini.fails("verify")
