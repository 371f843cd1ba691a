"""Runs a compiled program within limits of time and output."""

import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from torch2rust.errors import BookError
from torch2rust.processes import kill_tree

OUTPUT_LIMIT = 1_000_000


class ProgramError(BookError):
    """This program left no record. Others may still run."""


@dataclass(frozen=True)
class Finished:
    status: int
    stdout: str
    stderr: str


def run_limited(executable: Path, cwd: Path, env: dict[str, str], seconds: float) -> Finished:
    streams = [executable.with_name(name) for name in ("stdout", "stderr")]
    deadline = time.monotonic() + seconds
    with streams[0].open("wb") as out, streams[1].open("wb") as err:
        process = subprocess.Popen(
            [executable], cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=err
        )
    try:
        while True:
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout=0.02)
            finished = process.returncode is not None
            if sum(path.stat().st_size for path in streams) > OUTPUT_LIMIT:
                raise ProgramError(
                    f"printed more than the limit of {OUTPUT_LIMIT:,} bytes. "
                    "Emit large results with probe::tensor."
                )
            if finished:
                texts = [path.read_text(encoding="utf-8", errors="replace") for path in streams]
                return Finished(process.returncode, *texts)
            if time.monotonic() > deadline:
                raise ProgramError(
                    f"was stopped at the limit of {seconds:g} s. "
                    "Mend the hang, or raise the limit with --timeout."
                )
    finally:
        if process.poll() is None:
            kill_tree(process.pid)
            process.wait()
