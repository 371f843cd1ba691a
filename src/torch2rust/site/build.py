"""`torch2rust build`: checks the book, then gives Sphinx the editions that changed."""

import sys
from pathlib import Path

from torch2rust.course import Course
from torch2rust.errors import BookError
from torch2rust.processes import CAN_FORK, import_for_forks, start
from torch2rust.site.edition import Edition, prepare

_SLOW_IMPORTS = ("jupyter_book.sphinx", "myst_nb.sphinx_ext", "sphinx_book_theme", "sphinx_design")


def build(course: Course) -> None:
    site = course.build / "html"
    with course.lock():
        editions = prepare(course, meanwhile=lambda: import_for_forks(_SLOW_IMPORTS))
        build_editions(course, list(editions.values()), site, fork=CAN_FORK)
    print(f"The book is at {course.show(site / 'index.html')}")


def build_editions(course: Course, editions: list[Edition], site: Path, *, fork: bool) -> None:
    """Side by side, each in its own process: Sphinx keeps global state."""
    processes = []
    for edition in editions:
        folder = site if edition.language == "zh" else site / edition.language
        if edition.outdated(folder):
            edition.save(course)
            import_for_forks(_SLOW_IMPORTS)
            processes.append(start(_sphinx, course, edition.language, folder, fork=fork))
    for process in processes:
        process.join()
    if any(process.exitcode for process in processes):
        raise BookError("Sphinx failed. Mend what it reports above.")


def _sphinx(course: Course, language: str, folder: Path) -> None:
    from jupyter_book.sphinx import build_sphinx

    failed = build_sphinx(
        course.root,
        folder,
        noconfig=True,
        path_config=course.root / "_config.yml",
        confoverrides={"torch2rust_edition": language, "latex_individualpages": False},
        doctreedir=course.build / (".doctrees" if language == "zh" else f".doctrees-{language}"),
        quiet=True,
    )
    sys.exit(1 if failed else 0)
