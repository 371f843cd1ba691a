"""Starting and stopping child processes."""

import gc
import importlib
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from multiprocessing.process import BaseProcess

CAN_FORK = sys.platform == "linux"
"""Fork is unsafe on macOS and absent on Windows."""


def import_for_forks(modules: Iterable[str]) -> None:
    """Imports once what each forked child would import for itself."""
    if CAN_FORK:
        gc.disable()  # Imports make millions of objects and no garbage.
        for module in modules:
            importlib.import_module(module)
        gc.freeze()
        gc.enable()


def start(target: Callable[..., None], *args: object, fork: bool = CAN_FORK) -> "BaseProcess":
    from multiprocessing import get_context

    context = get_context("fork") if fork else get_context("spawn")
    process = context.Process(target=target, args=args)
    process.start()
    return process


def kill_tree(pid: int) -> None:
    import psutil

    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for member in [*parent.children(recursive=True), parent]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
