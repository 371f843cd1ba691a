"""What installing costs, and what build settings do to speed, for the chapter on installing."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from common import COURSE, run, save, spread

from torch2rust import models
from torch2rust.course import FRAMEWORKS
from torch2rust.files import read_text, read_toml
from torch2rust.runner.toolchain import environment

ROUNDS = 5
THREAD_VARIABLES = ("RAYON_NUM_THREADS", "CANDLE_NUM_THREADS", "OMP_NUM_THREADS")
# Each differs from the book's settings in one way.
SETTINGS = {
    "candle": ("book", "debug", "native"),
    "burn": ("book", "debug", "native", "no_simd_rayon"),
}
TORCH_WORKLOAD = """
import torch
from torch.utils.benchmark import Timer
m, v = torch.rand(512, 512), torch.rand(1 << 20)
image, kernel = torch.rand(1, 32, 56, 56), torch.rand(32, 32, 3, 3)
work = {"matmul": "m @ m", "conv": "torch.conv2d(image, kernel, padding=1)", "sum": "v.sum()"}
for name, code in work.items():
    timer = Timer(code, globals=globals(), num_threads=torch.get_num_threads())
    print(name, timer.blocked_autorange(min_run_time=0.2).median)
"""


def size(folder: Path) -> int:
    """Counts a file once, though cargo links it under two names."""
    found = (path.lstat() for path in folder.rglob("*") if not path.is_dir())
    return sum({stat.st_ino: stat.st_size for stat in found}.values())


def first_compile(framework: str) -> dict[str, float]:
    run(["cargo", "fetch", "--locked"], COURSE.rust)
    command = ["cargo", "build", "--quiet", "--locked", "--lib", "-p", f"{framework}-book"]
    with TemporaryDirectory(dir=COURSE.build) as target:
        start, peak = time.perf_counter(), 0
        cargo = subprocess.Popen(
            command, cwd=COURSE.rust, env=environment() | {"CARGO_TARGET_DIR": target}
        )
        while cargo.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = psutil.Process(cargo.pid).children(recursive=True)
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.5)
        if cargo.returncode:
            raise SystemExit(f"{framework} does not build")
        took = round(time.perf_counter() - start)
        return {"seconds": took, "peak_memory": peak, "disk": size(Path(target))}


def build_workload(framework: str, setting: str) -> Path:
    """In a crate of its own, which holds the framework and nothing else."""
    crate = COURSE.build / "bench" / f"{framework}-{setting}"
    crate.mkdir(parents=True, exist_ok=True)
    name = {"candle": "candle-core", "burn": "burn"}[framework]
    request = read_toml(COURSE.rust / "Cargo.toml")["workspace"]["dependencies"][name]
    if framework == "burn":
        features = ["std", "flex"] + ([] if setting == "no_simd_rayon" else ["simd", "rayon"])
        request = request | {"features": features}
    else:
        request = {"version": request}
    fields = "".join(f"{key} = {json.dumps(value)}\n" for key, value in request.items())
    workspace = read_text(COURSE.rust / "Cargo.toml")
    profile = "" if setting == "debug" else workspace[workspace.index("[profile.dev]") :]
    source = json.dumps(str(COURSE.rust / framework / "benches/workload.rs"), ensure_ascii=False)
    manifest = (
        '[workspace]\n[package]\nname = "workload"\nedition = "2024"\n'
        f'[[bin]]\nname = "workload"\npath = {source}\n[dependencies.{name}]\n{fields}{profile}'
    )
    (crate / "Cargo.toml").write_text(manifest, encoding="utf-8")
    shutil.copy(COURSE.rust / "Cargo.lock", crate)
    flags = "-Ctarget-cpu=native" if setting == "native" else ""
    env = {"CARGO_ENCODED_RUSTFLAGS": flags, "CARGO_TARGET_DIR": str(crate / "target")}
    print(f"building {crate.name}", flush=True)
    run(["cargo", "build"], crate, environment() | env)
    return crate / "target/debug/workload"


def workloads() -> dict[tuple[str, str], list[str | Path]]:
    commands: dict[tuple[str, str], list[str | Path]] = {
        (framework, setting): [build_workload(framework, setting)]
        for framework, settings in SETTINGS.items()
        for setting in settings
    }
    commands["PyTorch", "book"] = [sys.executable, "-c", TORCH_WORKLOAD]
    return commands | {
        (side, "one_thread"): commands[side, "book"] for side in (*FRAMEWORKS, "PyTorch")
    }


def time_settings() -> dict[str, dict[str, dict[str, dict[str, float]]]]:
    commands, times = workloads(), defaultdict(list)
    for _ in range(ROUNDS):
        for (side, setting), command in commands.items():
            threads = dict.fromkeys(THREAD_VARIABLES, "1" if setting == "one_thread" else "2")
            for line in run(command, COURSE.root, os.environ | threads).splitlines():
                work, took = line.split()
                times[side, setting, work].append(float(took))
    result: dict[str, dict[str, dict[str, dict[str, float]]]] = {}
    for (side, setting, work), found in times.items():
        result.setdefault(side, {}).setdefault(setting, {})[work] = spread(found)
    return result


def main() -> None:
    pinned = [models.file_names(COURSE, model) for model in read_toml(COURSE.root / "models.toml")]
    files = [models.fetch(COURSE, name) for names in pinned for name in names]
    disk = {"python": size(Path(sys.prefix)), "models": sum(f.stat().st_size for f in files)}
    speed = time_settings()
    compiles = {framework: first_compile(framework) for framework in FRAMEWORKS}
    save("environment", {"disk": disk, "first_compile": compiles, "seconds": speed})


if __name__ == "__main__":
    main()
