"""The runner: a program and a device go in, a record comes out."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from torch2rust import models
from torch2rust.course import Course
from torch2rust.records.record import Provenance, Record
from torch2rust.runner import cargo, machine, toolchain
from torch2rust.runner.process import ProgramError, run_limited
from torch2rust.snippets.fingerprint import (
    RUN_SETTINGS,
    crate_versions,
    fingerprint,
    fixture_path,
    inputs,
)
from torch2rust.snippets.program import Program

__all__ = ["ProgramError", "Runner"]

_EXIT_STATUS = {"ran": 0, "error": 1, "panic": 101}
_MACHINE_FAULT = re.compile(
    "No space left on device|Disk quota exceeded|not enough space on the disk"
    "|Cannot allocate memory|Too many open files"
)


@dataclass(frozen=True)
class Runner:
    course: Course
    device: str
    time_limit: float
    """Seconds that a program may run. Compiling does not count."""

    @cached_property
    def _rustc(self) -> str:
        return toolchain.rustc_version(self.course)

    def run(self, program: Program) -> Record:
        rustc, before = self._rustc, fingerprint(self.course, program)
        files = {f"{k}:{name}": self._input(k, name) for k, name in inputs(self.course, program)}
        with TemporaryDirectory(prefix="torch2rust-") as scratch:
            folder = Path(scratch).resolve()
            built = cargo.compile_program(self.course, program, self.device, folder)
            ending: dict[str, Any]
            if isinstance(built, cargo.CompileErrors):
                ending = {"outcome": "compile_error", "error_codes": built.codes}
                ending["stderr"] = built.text
            else:
                ending = self._execute(built.executable, files)
                if program.expand:
                    ending["values"]["expansion"] = built.expansion
        if fingerprint(Course(self.course.root), program) != before:
            raise ProgramError("had its library or inputs edited while it ran. Run it again.")
        places = {
            cargo.slot_path(self.course): program.path,
            cargo.target_folder(self.course): "target",
            self.course.models: "models",
            self.course.root: ".",
            folder / "work": ".",
        }
        provenance = Provenance(
            device=self.device,
            os=machine.os_name(),
            cpu=machine.cpu_name(),
            rustc=rustc,
            crates=crate_versions(self.course, program),
            profile="dev",
        )
        return Record(before, provenance, **_scrubbed(ending, places))

    def _input(self, kind: str, name: str) -> str:
        return str((fixture_path if kind == "fixture" else models.fetch)(self.course, name))

    def _execute(self, executable: Path, files: dict[str, str]) -> dict[str, Any]:
        folder = executable.parent
        (folder / "work").mkdir()
        env = toolchain.environment() | RUN_SETTINGS
        env |= {
            "PROBE_DEVICE": self.device,
            "PROBE_INPUTS": json.dumps(files),
            "PROBE_OUT": str(folder),
        }
        done = run_limited(executable, folder / "work", env, self.time_limit)
        report, tensors = folder / "report.json", folder / "tensors.safetensors"
        # probe writes its report last, so a kill, an abort or a missing device leaves none.
        reported = done.status in _EXIT_STATUS.values() and report.exists()
        ending: dict[str, Any] = json.loads(report.read_bytes()) if reported else {}
        if not ending or _MACHINE_FAULT.search(done.stderr + json.dumps(ending["errors"])):
            raise ProgramError(
                f"did not finish (exit status {done.status}), and that is never recorded. "
                f"Mend the cause and run it again.\n{done.stderr}"
            )
        ending |= {"stdout": done.stdout, "stderr": done.stderr}
        return ending | {"tensors": tensors.read_bytes() if tensors.exists() else b""}


def _scrubbed(value: Any, places: dict[Path, str]) -> Any:
    if isinstance(value, dict):
        return {key: _scrubbed(item, places) for key, item in value.items()}
    if isinstance(value, list):
        return [_scrubbed(item, places) for item in value]
    return machine.scrub(value, places) if isinstance(value, str) else value
