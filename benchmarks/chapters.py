"""What each chapter costs when it runs alone, with the imports that it needs."""

import resource
import sys
import time

from common import COURSE, run, save

from torch2rust.chapters.executor import execute_against
from torch2rust.chapters.source import read_book, read_chapter


def measure(name: str) -> None:
    start = time.perf_counter()
    execute_against(COURSE, [read_chapter(COURSE, name)], COURSE.records)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(time.perf_counter() - start, peak * (1 if sys.platform == "darwin" else 1024))


def main() -> None:
    costs = {}
    for chapter in read_book(COURSE):
        if chapter.cells:
            # A process for each, because a process's peak never falls.
            *_, took, peak = run([sys.executable, __file__, chapter.name], COURSE.root).split()
            costs[chapter.name] = {"seconds": round(float(took), 1), "peak_memory": int(peak)}
    save("chapters", {"chapters": costs})


if __name__ == "__main__":
    measure(sys.argv[1]) if sys.argv[1:] else main()
