"""The exported notebooks."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import nbformat
import pytest
from minicourse import PAGE, REAL, RUST, MiniCourse
from nbclient import NotebookClient

from torch2rust.chapters.notebooks import behind

NOTEBOOK = "notebooks/zh/part/demo.ipynb"
NOTEBOOKS = [
    path
    for path in sorted((REAL.root / "notebooks").rglob("*.ipynb"))
    if "/." not in REAL.show(path)
]


def test_no_notebook_is_behind_its_source():
    assert behind(REAL) == [], "run `make notebooks`"


@pytest.mark.parametrize("path", NOTEBOOKS, ids=REAL.show)
def test_a_notebook_runs_alone_with_no_rust_and_holds_no_myst(path: Path, monkeypatch):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert re.findall(r"^(?:> )?(?:```+\{|:::|\(\S+\)=$)|\{(?:glue|ref)\}", prose, re.M) == []
    for target in re.findall(r"\]\(([^)#:]+\.ipynb)", prose):
        assert (path.parent / target).exists()
    if any(cell.cell_type == "code" for cell in notebook.cells):
        folders = [Path(sys.executable).parent, *os.environ["PATH"].split(os.pathsep)]
        without_rust = [str(f) for f in folders if not shutil.which("cargo", path=f)]
        monkeypatch.setenv("PATH", os.pathsep.join(without_rust))
        before = set(path.parent.iterdir())
        NotebookClient(
            notebook, timeout=300, resources={"metadata": {"path": path.parent}}
        ).execute()
        assert set(path.parent.iterdir()) == before


def test_an_edit_of_the_page_or_its_rust_puts_a_notebook_behind(mini: MiniCourse):
    assert len(behind(mini.course)) == 5
    mini.passes("notebooks")
    assert behind(mini.course) == []
    mini.append(PAGE, "\n多一句。\n")
    assert behind(mini.course) == [NOTEBOOK]
    mini.replace(RUST, "doubled", "twice")
    assert behind(mini.course) == [NOTEBOOK, NOTEBOOK.replace("zh", "en")]


def test_a_notebook_that_was_only_run_is_replaced(mini: MiniCourse):
    mini.passes("notebooks")
    mini.edit_json(NOTEBOOK, lambda nb: nb["cells"][1].update(outputs=[], execution_count=7))
    mini.append(PAGE, "\n多一句。\n")
    mini.passes("notebooks")
    assert "多一句" in mini.read(NOTEBOOK)


@pytest.mark.parametrize("edit", ["a cell", "not JSON"])
def test_a_readers_edit_is_kept_and_the_rest_are_written(mini: MiniCourse, edit):
    mini.passes("notebooks")
    mini.write("notebooks/zh/part/my copy.ipynb", mini.read(NOTEBOOK))
    if edit == "a cell":
        mini.edit_json(NOTEBOOK, lambda nb: nb["cells"][1]["source"].append("\n# mine"))
    else:
        mini.write(NOTEBOOK, "<<<<<<< mine")
    mine = mini.read(NOTEBOOK)
    mini.append("book/zh/part/other.md", "\n多一句。\n")
    assert f"{NOTEBOOK} has been edited, so it is kept" in mini.fails("notebooks")
    assert mini.read(NOTEBOOK) == mine
    assert "多一句" in mini.read("notebooks/zh/part/other.ipynb")
    assert json.loads(mini.read("notebooks/zh/part/my copy.ipynb"))["cells"]


def test_a_build_writes_no_notebook(built: MiniCourse):
    assert not (built.root / "notebooks").exists()
