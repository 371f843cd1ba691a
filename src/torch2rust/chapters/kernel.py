"""Runs one chapter's cells in this process, as Jupyter would, and notes the files they read."""

import base64
import io
import os
import sys
import time
import traceback
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import torch
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from torch2rust.cells import display
from torch2rust.chapters.blocks import Cell
from torch2rust.chapters.execution import Execution, stamp
from torch2rust.chapters.executor import Job
from torch2rust.compare.claims import ClaimError

_outputs: list[dict[str, Any]] = []


def _keep(data: dict[str, Any], metadata: dict[str, Any] | None) -> None:
    data = {k: base64.b64encode(v).decode() if isinstance(v, bytes) else v for k, v in data.items()}
    _outputs.append({"output_type": "display_data", "data": data, "metadata": metadata or {}})


class _Stdout(io.TextIOBase):
    """stderr is left on the terminal: warnings and progress bars do not belong on a page."""

    def write(self, text: str) -> int:
        if _outputs and _outputs[-1]["output_type"] == "stream":
            _outputs[-1]["text"] += text
        elif text:
            _outputs.append({"output_type": "stream", "name": "stdout", "text": text})
        return len(text)


class _Publisher(DisplayPublisher):
    def publish(self, data: Any, metadata: Any = None, *_: Any, **__: Any) -> None:
        _keep(data, metadata)


class _LastValue(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        _keep(format_dict, md_dict)


class _Shell(InteractiveShell):
    def _showtraceback(self, *_: Any, **__: Any) -> None:
        pass

    def enable_gui(self, gui: Any = None) -> None:
        pass


def run_chapter(job: Job) -> Execution:
    job.folder.mkdir()
    os.chdir(job.folder)
    display.editions[:] = job.languages
    shell = _Shell.instance(
        config=Config({"HistoryManager": {"enabled": False}}),
        ipython_dir=str(job.folder),  # Not the user's, whose profile could change the output.
        displayhook_class=_LastValue,
        display_pub_class=_Publisher,
        separate_out2="",
    )
    started, opened = time.time_ns(), set()
    sys.addaudithook(lambda event, args: opened.add(args[0]) if event == "open" else None)
    execution = Execution(job.key, torch_version=torch.__version__.partition("+")[0])
    for cell in job.cells:
        with redirect_stdout(_Stdout()):
            result = shell.run_cell(cell.source or "")  # type: ignore[no-untyped-call]
        if error := result.error_before_exec or result.error_in_exec:
            execution.error = _describe(error, job.place, cell)
            return execution
        execution.outputs[cell.name] = _outputs.copy()
        _outputs.clear()
    execution.glued = display.glued
    # An import may open only the bytecode of a module.
    opened |= {vars(m).get("__file__") for m in [*sys.modules.values()] if hasattr(m, "__dict__")}
    for path in _course_files(job, opened):
        edited_since = path.is_file() and path.stat().st_mtime_ns > started
        execution.reads[job.course.show(path)] = "edited" if edited_since else stamp(path)
    return execution


def _course_files(job: Job, opened: set[Any]) -> list[Path]:
    course = job.course
    inside = tuple(f"{folder}{os.sep}" for folder in (course.root, course.records))
    # Models are pinned in models.toml and packages by their versions.
    pinned = [course.build, course.models, Path(sys.prefix)]
    outside = tuple(f"{f}{os.sep}" for f in pinned if not course.root.is_relative_to(f))
    names = {os.path.abspath(name) for name in [*opened] if isinstance(name, str | Path)}
    return [
        Path(name)
        for name in sorted(names)
        if name.startswith(inside) and not name.startswith(outside) and "__pycache__" not in name
    ]


def _describe(error: BaseException, place: str, cell: Cell) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename.startswith("<ipython-input")]
    line = cell.line - 1 + (next(iter(lines), None) or 1)
    if isinstance(error, ClaimError):
        return (
            f"{place}:{line}: a claim in the cell {cell.name} is false. {error} Find the cause, "
            "then mend the code, or the claim and its prose."
        )
    return (
        f"{place}:{line}: mend the cell {cell.name}, which raised {type(error).__name__}: {error}"
    )
