"""What the benchmarks share: timing a command, and writing a result with its machine."""

import json
import os
import subprocess
import time
from pathlib import Path
from statistics import median

import psutil

from torch2rust.course import Course
from torch2rust.files import write_atomically
from torch2rust.runner import machine, toolchain

COURSE = Course.find()


def run(command: list[str | Path], cwd: Path, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def seconds(command: list[str | Path], cwd: Path, env: dict[str, str] | None = None) -> float:
    start = time.perf_counter()
    run(command, cwd, env)
    return time.perf_counter() - start


def spread(times: list[float]) -> dict[str, float]:
    found = {"median": median(times), "min": min(times), "max": max(times)}
    return {name: float(f"{value:.4g}") for name, value in found.items()}


def save(name: str, result: dict[str, object]) -> None:
    here = {
        "os": machine.os_name(),
        "cpu": machine.cpu_name(),
        "cores": os.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 2**30),
        "rustc": toolchain.rustc_version(COURSE),
    }
    text = json.dumps({"format": 1, "machine": here, **result}, indent=1)
    write_atomically(COURSE.root / "benchmarks/results" / f"{name}.json", text + "\n")
    print(text)
