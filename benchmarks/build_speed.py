"""Our build against stock Jupyter Book, and re-recording against a bare `cargo run`.

Stock gets the Chinese pages with their Rust and glue already filled in, and runs the same cells
with `execute_notebooks: cache`. Ours also checks every record and builds the English pages.
"""

import json
import os
import re
import shutil
import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from common import COURSE, run, save, seconds, spread

from torch2rust.chapters.assemble import assemble
from torch2rust.chapters.dialects import Myst
from torch2rust.chapters.executor import execute
from torch2rust.chapters.source import read_book
from torch2rust.runner.cargo import target_folder
from torch2rust.runner.toolchain import environment

BIN = Path(sys.executable).parent
EDITED = "model/define_model"
COLD_ROUNDS, WARM_ROUNDS = 2, 5
STOCK_CONFIG = """
title: Stock
only_build_toc_files: true
exclude_patterns: [rust_snippets, benchmarks]
execute: {execute_notebooks: cache, timeout: -1}
sphinx: {config: {language: zh_CN, nb_execution_raise_on_error: true}}
"""
ENV = environment() | {
    "CARGO_TARGET_DIR": str(target_folder(COURSE)),
    "TORCH2RUST_MODELS": str(COURSE.models),
    "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
}


def copy_course(root: Path, *names: str) -> Path:
    for name in ("rust_snippets", "benchmarks/results", *names):
        shutil.copytree(COURSE.root / name, root / name, ignore=shutil.ignore_patterns("target"))
    for name in ("_toc.yml", "_config.yml", "models.toml"):
        shutil.copy(COURSE.root / name, root)
    return root


def make_stock(root: Path) -> Path:
    copy_course(root)
    (root / "_config.yml").write_text(STOCK_CONFIG, encoding="utf-8")
    chapters = read_book(COURSE)
    for name, page in assemble(COURSE, chapters, execute(COURSE, chapters), Myst())["zh"].items():
        code = [cell for cell in page["cells"] if cell["cell_type"] == "code"]
        for cell in code:
            cell["outputs"] = []
        (root / name).parent.mkdir(exist_ok=True)
        if code:
            (root / f"{name}.ipynb").write_text(json.dumps(page), encoding="utf-8")
        else:  # A notebook would cost stock a kernel.
            prose = "\n\n".join(cell["source"] for cell in page["cells"])
            (root / f"{name}.md").write_text(prose, encoding="utf-8")
    return root


def replace(path: Path, old: str, new: str) -> None:
    text = path.read_text(encoding="utf-8")
    if old not in text:
        raise SystemExit(f"{path} no longer holds {old!r}")
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def time_builds(ours: Path, stock: Path, times: dict[str, dict[str, list[float]]]) -> None:
    sides = {
        "ours": (ours, [BIN / "torch2rust", "build"], f"book/zh/{EDITED}.md"),
        "other": (stock, [BIN / "jupyter-book", "build", "."], f"{EDITED}.ipynb"),
    }
    for _ in range(COLD_ROUNDS):
        for side, (root, command, _) in sides.items():
            shutil.rmtree(root / "_build", ignore_errors=True)
            times["cold_build"][side].append(seconds(command, root, ENV))
    for _ in range(WARM_ROUNDS):
        for side, (root, command, page) in sides.items():
            replace(root / page, " MLP", " small MLP")
            times["prose_edit"][side].append(seconds(command, root, ENV))
    for root, _, _ in sides.values():
        if "small MLP" not in (root / f"_build/html/{EDITED}.html").read_text(encoding="utf-8"):
            raise SystemExit(f"the edit did not reach the page in {root}")


def time_recording(root: Path, framework: str, times: dict[str, list[float]]) -> None:
    source = root / f"rust_snippets/{framework}/examples/define_model.rs"
    bare = ["cargo", "run", "-p", f"{framework}-book", "--example", "define_model", "--", "logits"]
    for number in range(WARM_ROUNDS + 1):
        emit = 'probe::tensor("logits", &logits);'
        replace(source, emit, f'{emit} print!("{number}");')
        ours = seconds([BIN / "torch2rust", "record"], root, ENV)
        other = seconds(bare, root / "rust_snippets", ENV)
        if number:  # The first round compiles our own libraries for this copy.
            times["ours"].append(ours)
            times["other"].append(other)


def main() -> None:
    times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with TemporaryDirectory() as scratch:
        ours = copy_course(Path(scratch, "ours"), "book")
        time_builds(ours, make_stock(Path(scratch, "stock")), times)
        for framework in ("candle", "burn"):
            time_recording(ours, framework, times[f"record_{framework}"])
        rerun = re.findall(r"^running (\S+)", run([BIN / "torch2rust", "build"], ours, ENV), re.M)
    result = {task: {side: spread(found) for side, found in t.items()} for task, t in times.items()}
    pages = len(read_book(COURSE))
    save("build_speed", {"pages": pages, "seconds": result, "run_after_recording": rerun})


if __name__ == "__main__":
    main()
