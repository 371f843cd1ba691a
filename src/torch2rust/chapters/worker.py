"""Gives each chapter a process of its own, several at a time.

On Linux the heavy libraries are imported once, and each chapter is forked before any tensor
work. Elsewhere each chapter imports for itself.
"""

import os
import pickle
import re
import sys
import time
from collections import Counter
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path

from torch2rust.chapters.execution import Execution
from torch2rust.chapters.executor import Job
from torch2rust.processes import import_for_forks, kill_tree, start

CHAPTER_LIMIT = 600.0
MOST_AT_ONCE = 4
# What a cell's text tells of the slow imports to come.
_HEAVY = {
    "matplotlib.backends.backend_svg": r"\b(plot|flow)\(",
    "pandas": r"\bpandas\b",
    "torch._dynamo": r"\boptim\b|\btransformers\b",
    "transformers.modeling_utils": r"\btransformers\b",
}


def _heavy_imports(job: Job) -> list[str]:
    code = "\n".join(cell.source or "" for cell in job.cells)
    return [module for module, sign in _HEAVY.items() if re.search(sign, code)]


def _preload(jobs: list[Job]) -> None:
    uses = Counter(module for job in jobs for module in _heavy_imports(job))
    import_for_forks(["torch2rust.chapters.kernel", *(m for m, n in uses.items() if n > 1)])


def _run(job: Job) -> None:
    from torch2rust.chapters.kernel import run_chapter

    run_chapter(job).save(job.result)


def main(jobs: list[Job]) -> None:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    at_once = min(cores, MOST_AT_ONCE)
    # The same for any number of jobs, so that an incremental build prints the same digits.
    os.environ.setdefault("OMP_NUM_THREADS", str(cores // at_once))
    os.environ["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
    limit = float(os.environ.get("TORCH2RUST_CHAPTER_TIMEOUT", CHAPTER_LIMIT))
    _preload(jobs)
    waiting = sorted(jobs, key=lambda job: -len(_heavy_imports(job)))
    running: dict[BaseProcess, tuple[Job, float]] = {}
    while waiting or running:
        while waiting and len(running) < at_once:
            job = waiting.pop(0)
            print(f"running {job.place}", flush=True)
            running[start(_run, job)] = job, time.monotonic() + limit
        wait([process.sentinel for process in running], timeout=1)
        for process, (job, deadline) in list(running.items()):
            if process.is_alive() and process.pid and time.monotonic() > deadline:
                kill_tree(process.pid)
                process.join()
                error = (
                    f"{job.place}: its cells were stopped at the limit of {limit:g} s. Mend the "
                    "hang, or raise the limit with TORCH2RUST_CHAPTER_TIMEOUT."
                )
                Execution("", error=error).save(job.result)
            if not process.is_alive():
                del running[process]


if __name__ == "__main__":
    main(pickle.loads(Path(sys.argv[1]).read_bytes()))
    os._exit(0)  # Unloading torch takes longer than a small chapter.
