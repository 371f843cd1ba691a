"""Slow checks of the real book, each on a copy."""

import os
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from minicourse import REAL, MiniCourse

from torch2rust.records.record import load, save

pytestmark = pytest.mark.slow
MODELS = {"TORCH2RUST_MODELS": str(REAL.models)}


@pytest.fixture
def book(tmp_path: Path) -> MiniCourse:
    """What a clone would hold."""
    root = tmp_path / "从 PyTorch 到 Rust"
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=REAL.root, encoding="utf-8").split("\0"):
        if (REAL.root / name).is_file():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REAL.root / name, root / name)
    return MiniCourse(root)


def test_make_book_from_a_fresh_clone_with_no_rust(book: MiniCourse):
    folders = os.environ["PATH"].split(os.pathsep)
    path = os.pathsep.join(folder for folder in folders if not shutil.which("cargo", path=folder))
    env = {k: v for k, v in os.environ.items() if not k.startswith(("TORCH2RUST_", "PYTHONPATH"))}
    subprocess.run(["make", "book"], cwd=book.root, env=env | {"PATH": path}, check=True)
    assert "定义模型" in book.html("index")
    assert "Defining a model" in book.html("en/index")
    shutil.rmtree(book.root / ".venv")


def test_the_claims_hold_on_plain_kernels_offline(book: MiniCourse):
    settings = {"ATEN_CPU_CAPABILITY": "default", "OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1"}
    assert "The book is at" in book.passes("build", **settings, **MODELS)


def test_made_up_device_records_fill_every_table_and_stop_nothing(book: MiniCourse):
    for path in (book.course.records / "candle").rglob("*.cpu.json"):
        cpu = load(path)
        metal = replace(cpu, provenance=replace(cpu.provenance, device="metal"))
        save(metal, path.with_name(path.name.replace(".cpu.", ".metal.")))
        failed = replace(cpu, provenance=replace(cpu.provenance, device="cuda"), outcome="error")
        failed = replace(failed, values={}, errors={}, tensors=b"", stderr="Error: made up")
        save(failed, path.with_name(path.name.replace(".cpu.", ".cuda.")))
    book.passes("build", **MODELS)
    for name in ("define_model", "define_module", "init", "parameters"):
        assert "Metal</th>" in book.html(f"model/{name}")
    for path in (book.root / "_build/html").rglob("*.html"):
        page = path.read_text(encoding="utf-8")
        assert page.count("CPU</th>") <= page.count("Metal</th>") == page.count("CUDA</th>"), path
        assert 'class="device-note"' not in page, path


PLANTED = {
    "a ReLU is dropped": ("burn/src/mlp.rs", "relu(self.fc1.forward(x))", "self.fc1.forward(x)"),
    "a weight is off by a little": (
        "candle/src/mlp.rs",
        "formula(3, 4, device)?",
        "(formula(3, 4, device)? * 1.0001)?",
    ),
    "a trap goes away": (
        "burn/examples/define_model.rs",
        "from_file(&file))?;",
        "from_file(&file).with_from_adapter(PyTorchToBurnAdapter))?;",
    ),
}


@pytest.mark.parametrize("bug", PLANTED)
def test_a_bug_planted_in_the_rust_fails_a_claim(book: MiniCourse, bug):
    name, old, new = PLANTED[bug]
    keep_only_define_model(book)
    book.replace(f"rust_snippets/{name}", old, new)
    book.passes("record")
    assert re.search(r"define_model\.md:\d+: a claim .* is false", book.fails("build"))


def keep_only_define_model(book: MiniCourse) -> None:
    for pattern in ("rust_snippets/*/examples/*.rs", "book/*/*/*.md"):
        for path in book.root.glob(pattern):
            if path.stem != "define_model":
                path.unlink()
    toc = "format: jb-book\nroot: index\nparts:\n- chapters:\n  - file: model/define_model\n"
    book.write("_toc.yml", toc)


def test_no_command_compiles_a_dependency_again(book: MiniCourse):
    keep_only_define_model(book)
    output = book.passes("record", "--force", "logits", RUSTFLAGS="-C target-cpu=native")
    output += book.passes("test-rust")
    by_hand = ["cargo", "run", "-p", "burn-book", "--example", "define_model", "--", "tree"]
    done = subprocess.run(by_hand, cwd=book.course.rust, capture_output=True, encoding="utf-8")
    assert "params: 67" in done.stdout
    compiled = set(re.findall(r"Compiling (\S+)", output + done.stderr))
    assert compiled == {"probe", "candle-book", "burn-book"}
