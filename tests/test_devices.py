"""Device columns. The Metal and CUDA records here are made up, and live in a temporary folder."""

import re
import subprocess
from dataclasses import replace

import safetensors.torch
from minicourse import RECORD, RECORDS, MiniCourse

from torch2rust.records.record import Record, load, save


def pretend(mini: MiniCourse, device: str, **changes) -> Record:
    cpu = load(mini.root / RECORD)
    record = replace(cpu, provenance=replace(cpu.provenance, device=device), **changes)
    save(record, mini.root / RECORDS / f"double.{device}.json")
    return record


def shown(mini: MiniCourse) -> tuple[list[str], list[str], str]:
    mini.passes("build")
    page = mini.html("en/part/demo")
    note = re.search(r'"device-note">(.*?)<', page)
    cells = re.findall(r"<td.*?>(.*?)</td>", page.partition("<tbody>")[2])
    return re.findall(r'"col">(.*?)<', page), cells, note[1] if note else ""


def test_missing_devices_are_named(mini: MiniCourse):
    assert shown(mini) == (["candle"], ["0"], "These results are the CPU's. Metal, CUDA: not run.")


def test_a_fresh_record_adds_its_column_with_no_other_edit(mini: MiniCourse):
    pretend(mini, "metal")
    assert shown(mini) == (["candle CPU", "candle Metal"], ["0", "0"], "CUDA: not run.")
    pretend(mini, "cuda")
    assert shown(mini) == (["candle CPU", "candle Metal", "candle CUDA"], ["0"] * 3, "")


def test_a_stale_record_is_named_and_not_shown(mini: MiniCourse):
    pretend(mini, "metal", fingerprint={"source": "older"})
    columns, _, note = shown(mini)
    assert columns == ["candle"]
    assert "Metal: the run is older than the code" in note


def test_a_disagreeing_device_shows_by_how_much_and_stops_nothing(mini: MiniCourse):
    y = safetensors.torch.load(load(mini.root / RECORD).tensors)["y"]
    pretend(mini, "metal", tensors=safetensors.torch.save({"y": y + 0.25}))
    assert shown(mini)[1] == ["0", "disagrees <samp>0.25</samp>"]


def test_a_device_that_lacks_an_operation_shows_its_error(mini: MiniCourse):
    pretend(mini, "metal", tensors=b"", outcome="error", stderr="Error: no <f64> here\n")
    pretend(mini, "cuda", tensors=b"", errors={"y": "no kernel"})
    assert shown(mini)[1][1:] == [
        "<samp>Error: no &lt;f64&gt; here</samp>",
        "<samp>no kernel</samp>",
    ]


def test_a_device_that_is_not_here_leaves_no_record(mini: MiniCourse):
    # The feature is emptied, so that the snippet compiles at once and fails to open the device.
    manifest = "rust_snippets/candle/Cargo.toml"
    mini.write(manifest, re.sub(r"metal = \[.*\]", "metal = []", mini.read(manifest)))
    before = mini.snapshot()
    subprocess.run(
        ["cargo", "update", "--workspace", "--offline"], cwd=mini.course.rust, check=True
    )
    assert "cannot open the device metal" in mini.fails("record", "--device", "metal", "double")
    assert mini.snapshot() == before
